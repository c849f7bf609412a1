#include "net/http_message.h"

enum { QUOTED_BYTES = 300 };

void http_response_deinit(struct http_response *response)
{
	buffer_deinit(&response->head);
	buffer_deinit(&response->body);
}

struct span http_response_header(const struct http_response *response, const char *name)
{
	struct span rest = buffer_span(&response->head), key, value;
	for (struct span line; span_next_line(&rest, &line);)
		if (span_cut(line, ":", &key, &value) && key.len == strlen(name) &&
		    strncasecmp(key.data, name, key.len) == 0)
			return span_trim(value);
	return SPAN("");
}

struct error *http_response_check(const struct http_response *response)
{
	if (response->status == 200)
		return NULL;
	struct span head = buffer_span(&response->head), line = {0}, version, status;
	span_next_line(&head, &line);
	span_cut(line, " ", &version, &status);

	struct span body = span_trim(buffer_span(&response->body)), quoted = {0};
	// Anything but Go's handlers may repeat the request, or the token that it did not like.
	bool is_safe = http_response_header(response, "X-Go-Pprof").len ||
		       (response->status >= 500 && !response->may_echo_secrets);
	if (is_safe &&
	    span_starts_with(http_response_header(response, "Content-Type"), "text/plain") &&
	    !http_response_header(response, "Content-Encoding").len)
		span_next_line(&body, &quoted);
	return error_new("the server answered %.*s%s%.*s",
			 SPAN_ARG(span_head(span_trim(status), QUOTED_BYTES)),
			 quoted.len ? ": " : "", SPAN_ARG(span_head(quoted, QUOTED_BYTES)));
}

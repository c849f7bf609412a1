#include "net/url.h"

#include <arpa/inet.h>

#include "base/memory.h"

static bool equal_in_any_case(struct span a, struct span b)
{
	return a.len == b.len && (a.len == 0 || strncasecmp(a.data, b.data, a.len) == 0);
}

static size_t length_before(struct span text, const char *delimiters)
{
	size_t len = 0;
	while (len < text.len && !strchr(delimiters, text.data[len]))
		len++;
	return len;
}

static void split_host(struct span authority, struct url *url)
{
	size_t colon =
		span_ends_with(authority, "]") ? NOT_FOUND : span_find_last_char(authority, ':');
	url->host = span_head(authority, colon);
	url->port = span_skip(authority, url->host.len + 1);
}

// People paste passwords without escaping them. One that holds a "/" leaves a port that is no
// number, and must not be shown as if it were a path.
static size_t find_end_of_credentials(struct span text)
{
	struct span authority = span_head(text, length_before(text, "/?#"));
	size_t at = span_find_last_char(authority, '@');
	struct url guess;
	split_host(at == NOT_FOUND ? authority : span_skip(authority, at + 1), &guess);
	uint64_t port;
	bool has_bad_port = guess.port.len ? !span_to_u64(guess.port, 10, &port)
					   : span_ends_with(authority, ":");
	return has_bad_port ? span_find_last_char(text, '@') : at;
}

struct url url_parse(struct span text)
{
	struct url url = {0};
	size_t scheme_len = length_before(text, ":/?#@");
	if (scheme_len && span_starts_with(span_skip(text, scheme_len), "://")) {
		url.scheme = span_head(text, scheme_len);
		text = span_skip(text, scheme_len + strlen("://"));
	}
	size_t at = find_end_of_credentials(text);
	if (at != NOT_FOUND) {
		url.credentials = span_head(text, at);
		text = span_skip(text, at + 1);
	}
	text = span_head(text, span_find_char(text, '#'));
	size_t authority_len = length_before(text, "/?");
	split_host(span_head(text, authority_len), &url);
	span_cut(span_skip(text, authority_len), "?", &url.path, &url.query);
	return url;
}

bool url_has_scheme(const struct url *url, const char *scheme)
{
	return equal_in_any_case(url->scheme, span_of(scheme));
}

static struct span port_of(const struct url *url)
{
	return url->port.len ? url->port : span_of(url_has_scheme(url, "http") ? "80" : "443");
}

bool url_is_same_server(const struct url *from, const struct url *to)
{
	if (!equal_in_any_case(from->host, to->host))
		return false;
	if (url_has_scheme(from, "http") == url_has_scheme(to, "http"))
		return span_equal(port_of(from), port_of(to));
	return url_has_scheme(from, "http") && span_is(port_of(from), "80") &&
	       span_is(port_of(to), "443");
}

bool url_is_loopback(const struct url *url)
{
	AUTO_FREE char *host = span_to_string(url->host);
	uint8_t address[4];
	return strcasecmp(host, "localhost") == 0 || strcmp(host, "[::1]") == 0 ||
	       (inet_pton(AF_INET, host, address) == 1 && address[0] == 127);
}

bool url_next_parameter(struct span *query, struct span *name_out, struct span *whole_out)
{
	if (!span_next_field(query, '&', whole_out))
		return false;
	*name_out = span_head(*whole_out, span_find_char(*whole_out, '='));
	return true;
}

static void add_part(struct buffer *out, const char *before, struct span part, const char *after)
{
	if (part.len)
		buffer_printf(out, "%s%.*s%s", before, SPAN_ARG(part), after);
}

char *url_to_string(const struct url *url)
{
	struct buffer text = {0};
	add_part(&text, "", url->scheme, "://");
	add_part(&text, "", url->credentials, "@");
	buffer_add(&text, url->host);
	add_part(&text, ":", url->port, "");
	buffer_add(&text, url->path);
	add_part(&text, "?", url->query, "");
	return buffer_take_string(&text);
}

// A secret can go by any name, so only the numbers that Go's handlers take are known to be none.
static bool is_harmless(struct span name, struct span whole)
{
	int64_t number;
	return !whole.len ||
	       ((span_is(name, "seconds") || span_is(name, "debug") || span_is(name, "gc")) &&
		span_to_i64(span_skip(whole, name.len + 1), &number));
}

bool url_may_hold_secrets(const struct url *url)
{
	struct span rest = url->query;
	for (struct span name, whole; url_next_parameter(&rest, &name, &whole);)
		if (!is_harmless(name, whole))
			return true;
	return url->credentials.len > 0;
}

char *url_without_secrets(const char *text)
{
	struct url url = url_parse(span_of(text));
	CLEANUP(buffer_deinit) struct buffer query = {0};
	for (struct span name, whole; url_next_parameter(&url.query, &name, &whole);) {
		buffer_add_string(&query, query.len ? "&" : "");
		// Without a value, or with only the padding of base64, the name may be the secret.
		struct span value = span_skip(whole, name.len + 1);
		if (is_harmless(name, whole))
			buffer_add(&query, whole);
		else if (value.len && !span_is(value, "="))
			buffer_printf(&query, "%.*s=***", SPAN_ARG(name));
		else
			buffer_add_string(&query, "***");
	}
	url.credentials = SPAN("");
	url.query = buffer_span(&query);
	return url_to_string(&url);
}

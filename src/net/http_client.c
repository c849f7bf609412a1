#include "net/http_client.h"

#include <errno.h>
#include <fcntl.h>

#include "net/http_transfer.h"

enum { MAX_REDIRECTS = 10, MAX_PIPED_BYTES = 1 << 20 };

struct error *http_check_header(struct span line)
{
	struct span name, value;
	bool is_valid = span_cut(line, ":", &name, &value) && name.len;
	for (size_t i = 0; i < line.len; i++) {
		uint8_t c = (uint8_t)line.data[i];
		is_valid &= i < name.len ? c > ' ' && c < 0x7f && c != '@' : c >= ' ' || c == '\t';
	}
	if (!is_valid)
		return error_new("expected one line of the form \"Name: value\"");
	// The shell has then made sources of the value's words, which messages would show.
	if (!span_trim(value).len)
		return error_new("the value is empty; are quotes missing?");
	return NULL;
}

static struct error *add_header(string_vec *headers, struct span line)
{
	TRY(http_check_header(line));
	vec_push(headers, span_to_string(line));
	return NULL;
}

static struct error *add_header_lines(string_vec *headers, struct span rest)
{
	struct span line;
	for (size_t number = 1; span_next_line(&rest, &line); number++) {
		line = span_trim(line);
		if (line.len && line.data[0] != '#')
			TRY(error_wrap(add_header(headers, line), "line %zu", number));
	}
	return NULL;
}

// The file is read for each request, so a token in it can be renewed while we run.
static struct error *add_header_file(string_vec *headers, const char *path)
{
	CLEANUP(blob_deinit) struct blob file = {0};
	TRY(blob_read_regular(&file, path));
	return add_header_lines(headers, file.bytes);
}

struct error *http_read_header_pipe(const char *path, string_vec *headers)
{
	CLEANUP(file_closep) int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return error_errno(errno, "cannot open it");
	CLEANUP(blob_deinit) struct blob text = {0};
	CLEANUP(error_destroyp) struct error *unread = blob_read_fd(&text, fd, MAX_PIPED_BYTES);
	if (unread)
		return error_new("cannot read it to its end within %d bytes", MAX_PIPED_BYTES);
	size_t before = headers->len;
	TRY(add_header_lines(headers, text.bytes));
	return headers->len > before ? NULL : error_new("it gave no header; did its command fail?");
}

static struct error *collect_headers(const struct http_request *request, string_vec *headers)
{
	for (const char *const *line = request->headers; line && *line; line++)
		TRY(error_wrap(add_header(headers, span_of(*line)), "header"));
	vec_for_each (line, &request->settings->headers) {
		if (**line == '@')
			TRY(error_wrap(add_header_file(headers, *line + 1), "-header=%s", *line));
		else
			TRY(error_wrap(add_header(headers, span_of(*line)), "-header"));
	}
	return NULL;
}

static bool is_web_url(const struct url *url)
{
	return url_has_scheme(url, "http") || url_has_scheme(url, "https");
}

// What was meant for the first server is given up for good at the first step away from it.
static void leave_server(struct http_transfer *transfer)
{
	transfer->url.credentials = SPAN("");
	transfer->headers = NULL;
	transfer->shows_certificate = false;
	transfer->is_insecure = false;
}

static struct error *name_redirect(struct error *err, const char *location)
{
	if (!err || !location)
		return err;
	AUTO_FREE char *shown = url_without_secrets(location);
	return error_wrap(err, "redirected to %s", shown);
}

typedef VEC(struct url) url_vec;

static void url_vec_deinit(url_vec *urls)
{
	vec_for_each (url, urls)
		url_deinit(url);
	vec_deinit(urls);
}

// libcurl could follow redirects itself, but it sends most headers on to any host.
static struct error *follow_redirects(struct http_transfer *transfer,
				      struct http_response *response)
{
	CLEANUP(string_vec_deinit) string_vec locations = {0};
	CLEANUP(url_vec_deinit) url_vec urls = {0};
	for (const char *current = NULL; locations.len <= MAX_REDIRECTS;) {
		char *location = NULL;
		TRY(name_redirect(http_transfer_run(transfer, response, &location), current));
		if (!location)
			return NULL;
		vec_push(&locations, location);
		current = location;

		vec_push(&urls, {0});
		CLEANUP(error_destroyp)
		struct error *invalid = url_parse(span_of(location), &vec_last(&urls));
		struct url next = vec_last(&urls);
		if (invalid || !is_web_url(&next))
			return name_redirect(error_new("only http and https are followed"),
					     current);
		bool stays = url_is_same_server(&transfer->url, &next);
		bool keeps_method = response->status == 307 || response->status == 308;
		if (transfer->request->is_post && !(stays && keeps_method))
			return NULL;
		if (!stays)
			leave_server(transfer);
		if (!next.credentials.len)
			next.credentials = transfer->url.credentials;
		transfer->url = next;
	}
	return error_new("more than %d redirects; is there a loop?", MAX_REDIRECTS);
}

struct error *http_send(const struct http_request *request, struct http_response *response)
{
	static const struct http_settings no_settings;
	struct http_request whole = *request;
	whole.settings = whole.settings ? whole.settings : &no_settings;
	if (!span_of(whole.settings->tls_cert).len != !span_of(whole.settings->tls_key).len)
		return error_new("-tls_cert and -tls_key must be given together");

	CLEANUP(string_vec_deinit) string_vec headers = {0};
	TRY(collect_headers(&whole, &headers));
	CLEANUP(url_deinit) struct url url = {0};
	TRY(url_parse(span_of(request->url), &url));
	struct http_transfer transfer = {
		.request = &whole,
		.url = url,
		.headers = &headers,
		.shows_certificate = true,
	};
	transfer.is_insecure = url_has_scheme(&transfer.url, "https+insecure");
	if (transfer.is_insecure)
		transfer.url.scheme = SPAN("https");
	if (!is_web_url(&transfer.url))
		return error_new("a URL must start with http://, https:// or https+insecure://");
	bool has_secrets = url_may_hold_secrets(&transfer.url) || whole.settings->headers.len;
	struct error *err = follow_redirects(&transfer, response);
	response->may_echo_secrets = has_secrets;
	return err;
}

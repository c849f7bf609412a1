#include "net/url.h"

#include <arpa/inet.h>

#include "base/memory.h"
#include "net/libcurl.h"

static bool equal_in_any_case(struct span a, struct span b)
{
	return a.len == b.len && (a.len == 0 || strncasecmp(a.data, b.data, a.len) == 0);
}

void url_deinit(struct url *url)
{
	arena_deinit(&url->texts);
}

bool url_has_parser(void)
{
	CLEANUP(error_destroyp) struct error *err = libcurl_load();
	return !err;
}

static CURLU *handle_create(void)
{
	CURLU *handle = libcurl.curl_url();
	if (!handle)
		memory_exhausted();
	return handle;
}

static void handle_destroyp(CURLU **handle)
{
	libcurl.curl_url_cleanup(*handle);
}

static struct span take_part(struct url *url, CURLU *handle, CURLUPart part)
{
	char *text = NULL;
	libcurl.curl_url_get(handle, part, &text, 0);
	struct span copy = arena_copy(&url->texts, span_of(text));
	libcurl.curl_free(text);
	return copy;
}

static struct span keep(struct url *url, char *made)
{
	AUTO_FREE char *text = made;
	return arena_copy(&url->texts, span_of(text));
}

// Reads what follows the scheme.
static CURLUcode parse_rest(struct span rest, struct url *url)
{
	if (span_starts_with(rest, "/")) // libcurl would take the path for a host.
		return CURLUE_NO_HOST;
	bool lacks_host = rest.len > 1 && rest.data[0] == ':' && !span_contains(rest, "@");
	AUTO_FREE char *text =
		memory_printf("http://%s%.*s", lacks_host ? "localhost" : "", SPAN_ARG(rest));
	CLEANUP(handle_destroyp) CURLU *handle = handle_create();
	CURLUcode code = libcurl.curl_url_set(handle, CURLUPART_URL, text, CURLU_PATH_AS_IS);
	if (code != CURLUE_OK)
		return code;
	struct span user = take_part(url, handle, CURLUPART_USER);
	struct span password = take_part(url, handle, CURLUPART_PASSWORD);
	url->credentials =
		password.len ? keep(url, memory_printf("%s:%s", user.data, password.data)) : user;
	url->host = take_part(url, handle, CURLUPART_HOST);
	struct span zone = take_part(url, handle, CURLUPART_ZONEID);
	if (zone.len)
		url->host = keep(url, memory_printf("%.*s%%25%s]", (int)url->host.len - 1,
						    url->host.data, zone.data));
	url->port = take_part(url, handle, CURLUPART_PORT);
	url->path = span_contains(rest, "/") ? take_part(url, handle, CURLUPART_PATH) : SPAN("");
	url->query = take_part(url, handle, CURLUPART_QUERY);
	return CURLUE_OK;
}

struct error *url_parse(struct span text, struct url *url)
{
	TRY(libcurl_load());
	struct span scheme, rest;
	if (span_cut(text, "://", &scheme, &rest)) {
		scheme = arena_copy(&url->texts, scheme);
		url->scheme = strpbrk(scheme.data, ":/?#@") ? SPAN("") : scheme;
	}
	rest = url->scheme.len ? rest : text;
	// People paste passwords without escaping them. That leaves a port which is no number.
	size_t at = span_find_last_char(rest, '@');
	CURLUcode code = parse_rest(rest, url);
	bool lacks_port = code == CURLUE_OK && !url->port.len && rest.len > url->host.len &&
			  rest.data[url->host.len] == ':' && !url->credentials.len;
	if ((code != CURLUE_OK || lacks_port) && at != NOT_FOUND) {
		code = parse_rest(span_skip(rest, at + 1), url);
		url->credentials = arena_copy(&url->texts, span_head(rest, at));
	}
	if (code == CURLUE_OK)
		return NULL;
	return error_new("%s", code == CURLUE_NO_HOST ? "the URL names no host"
			       : code == CURLUE_BAD_PORT_NUMBER
				       ? "the URL's port is not a number up to 65535"
				       : "this is not a valid URL; write a blank as %20");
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

void url_add_parameter(struct url *url, const char *name, struct span value)
{
	CLEANUP(handle_destroyp) CURLU *handle = handle_create();
	AUTO_FREE char *query = span_to_string(url->query);
	AUTO_FREE char *parameter = memory_printf("%s=%.*s", name, SPAN_ARG(value));
	if ((*query && libcurl.curl_url_set(handle, CURLUPART_QUERY, query, 0)) ||
	    libcurl.curl_url_set(handle, CURLUPART_QUERY, parameter,
				 CURLU_APPENDQUERY | CURLU_URLENCODE))
		memory_exhausted();
	url->query = take_part(url, handle, CURLUPART_QUERY);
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

// Too short to be a secret, as in /api/v1/cpu.pb.gz, or a word that servers of profiles use.
static bool is_harmless_word(struct span word)
{
	static const char *const known[] = {"debug",	    "pprof",	   "profile", "allocs",
					    "goroutine",    "block",	   "mutex",   "trace",
					    "threadcreate", "cmdline",	   "fgprof",  "delta_heap",
					    "delta_block",  "delta_mutex", "growth",  "contention",
					    "pmuprofile",   "symbol",	   "symbolz"};
	for (size_t i = 0; i < ARRAY_LEN(known); i++)
		if (span_is(word, known[i]))
			return true;
	return word.len <= 4;
}

static void add_harmless_path(struct span path, struct buffer *out)
{
	while (path.len) {
		struct span word = span_head(path, span_find_char(path, '/'));
		word = span_head(word, span_find_char(word, '.'));
		bool names_profile = span_ends_with(buffer_span(out), "/debug/pprof/");
		buffer_add(out, names_profile || is_harmless_word(word) ? word : SPAN("***"));
		buffer_add(out, span_head(span_skip(path, word.len), 1));
		path = span_skip(path, word.len + 1);
	}
}

bool url_path_may_end_in_secret(struct span path)
{
	CLEANUP(buffer_deinit) struct buffer harmless = {0};
	add_harmless_path(path, &harmless);
	struct span shown = buffer_span(&harmless);
	return span_contains(span_skip(shown, span_find_last_char(shown, '/') + 1), "***");
}

bool url_may_hold_secrets(const struct url *url)
{
	struct span rest = url->query;
	for (struct span name, whole; url_next_parameter(&rest, &name, &whole);)
		if (!is_harmless(name, whole))
			return true;
	CLEANUP(buffer_deinit) struct buffer path = {0};
	add_harmless_path(url->path, &path);
	return url->credentials.len || !span_equal(buffer_span(&path), url->path);
}

char *url_without_secrets(const char *text)
{
	CLEANUP(url_deinit) struct url url = {0};
	CLEANUP(error_destroyp) struct error *invalid = url_parse(span_of(text), &url);
	if (invalid) // Nobody can tell which part of it is a secret.
		return memory_printf("%.*s%s***", SPAN_ARG(url.scheme),
				     url.scheme.len ? "://" : "");
	CLEANUP(buffer_deinit) struct buffer path = {0};
	add_harmless_path(url.path, &path);
	url.path = buffer_span(&path);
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

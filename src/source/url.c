#include "source/url.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "codec/compression.h"
#include "format/reader_table.h"
#include "net/http_client.h"
#include "net/url.h"

enum {
	DEFAULT_TIMEOUT_SECONDS = 60,
	GRACE_SECONDS = 5,	  // For what a server does around the profiling itself.
	DEFAULT_CPU_SECONDS = 30, // Of both Go's and gperftools' servers.
};

#define DEFAULT_PATH "/debug/pprof/profile"
#define WHERE_PROFILES_ARE                                                                         \
	"a Go program that imports net/http/pprof serves profiles under /debug/pprof/"

struct fetch {
	const struct source_settings *settings;
	struct diag *diag;
	char *url, *origin;
	int64_t seconds; // How long the server will be silent, as far as we know.
	int64_t start, deadline;
};

static void fetch_deinit(struct fetch *fetch)
{
	free(fetch->url);
	free(fetch->origin);
}

// Without a scheme it takes a port or a well-known path, so that a mistyped file name is never
// looked up as a host.
static bool is_url(const char *name)
{
	struct span text = span_of(name);
	if (span_starts_with(text, "pid:") || span_starts_with(text, "store:") || name[0] == '.' ||
	    name[0] == '/' || !(span_contains(text, ":") || span_contains(text, "/debug/pprof/")))
		return false;
	if (access(name, F_OK) == 0) // A file wins anyway, and need not wait for libcurl to load.
		return false;
	CLEANUP(url_deinit) struct url url = {0};
	CLEANUP(error_destroyp) struct error *invalid = url_parse(text, &url);
	if (url.scheme.len || !url_has_parser()) // Loading it will say what is wrong.
		return true;
	return !invalid && (url.port.len || span_starts_with(url.path, "/debug/pprof/"));
}

// Sets `fetch->seconds`, and writes the query that -seconds leaves.
static void settle_seconds(struct fetch *fetch, const struct url *url, struct buffer *query)
{
	int64_t wanted = fetch->settings->seconds;
	if (span_ends_with(url->path, "/pprof/profile"))
		fetch->seconds = DEFAULT_CPU_SECONDS;
	struct span rest = url->query;
	for (struct span name, whole; url_next_parameter(&rest, &name, &whole);) {
		if (span_is(name, "seconds")) {
			if (wanted > 0)
				continue;
			span_to_i64(span_skip(whole, name.len + 1), &fetch->seconds);
		}
		buffer_printf(query, "%s%.*s", query->len ? "&" : "", SPAN_ARG(whole));
	}
	if (wanted > 0) {
		fetch->seconds = wanted;
		buffer_add_string(query, query->len ? "&seconds=" : "seconds=");
		buffer_add_i64(query, wanted);
	}
	fetch->seconds = MAX(0, MIN(fetch->seconds, INT32_MAX));
}

static struct error *settle_url(struct fetch *fetch, const char *name)
{
	CLEANUP(url_deinit) struct url url = {0};
	TRY(url_parse(span_of(name), &url));
	url.scheme = url.scheme.len ? url.scheme : SPAN("http");
	if (url.path.len == 0 || span_is(url.path, "/"))
		url.path = SPAN(DEFAULT_PATH);
	CLEANUP(buffer_deinit) struct buffer query = {0};
	settle_seconds(fetch, &url, &query);
	url.query = buffer_span(&query);
	fetch->url = url_to_string(&url);
	url.query = SPAN("");
	fetch->origin = url_to_string(&url);
	return NULL;
}

static void show_progress(void *context, uint64_t received, uint64_t expected)
{
	struct fetch *fetch = context;
	double elapsed = (double)(clock_monotonic() - fetch->start) / NANOS_PER_SECOND;
	if (elapsed < (double)fetch->seconds)
		diag_progress(fetch->diag, elapsed / (double)fetch->seconds,
			      "Profiling: %d of %d s", (int)elapsed, (int)fetch->seconds);
	else if (received)
		diag_progress(fetch->diag, expected ? (double)received / (double)expected : -1,
			      "Downloading: %.1f MB", (double)received / (1 << 20));
	else
		diag_progress(fetch->diag, -1, "Waiting for the server: %d s", (int)elapsed);
}

static int64_t seconds_allowed(const struct fetch *fetch)
{
	int64_t asked = MIN(fetch->settings->timeout_seconds, INT32_MAX);
	if (asked > 0) // As in pprof, -seconds=30 -timeout=30 must not fail by a hair.
		return asked + (fetch->seconds ? GRACE_SECONDS : 0);
	return MAX(DEFAULT_TIMEOUT_SECONDS, fetch->seconds * 3 / 2) + GRACE_SECONDS;
}

static struct error *add_remedy(struct error *cause, const char *remedy)
{
	CLEANUP(error_destroyp) struct error *err = cause;
	return error_new("%s; %s", error_message(err), remedy);
}

static struct error *download(struct fetch *fetch, struct http_response *response)
{
	AUTO_FREE char *shown = url_without_secrets(fetch->url);
	diag_note(fetch->diag, "Fetching profile over HTTP from %s", shown);
	fetch->start = clock_monotonic();
	fetch->deadline = fetch->start + seconds_allowed(fetch) * NANOS_PER_SECOND;
	struct http_request request = {
		.url = fetch->url,
		.settings = &fetch->settings->http,
		.headers = (const char *const[]){"Accept-Encoding: gzip", NULL},
		.deadline = fetch->deadline,
		.max_bytes = fetch->settings->max_input,
		.on_progress = show_progress,
		.context = fetch,
	};
	struct error *err = http_send(&request, response);
	diag_progress_end(fetch->diag);
	if (response->is_too_large) {
		error_destroy(err);
		return blob_too_large(request.max_bytes);
	}
	if (response->is_late)
		return add_remedy(err, "-timeout=SECONDS allows longer");
	TRY(err);
	err = http_response_check(response);
	if (response->status == 401 || response->status == 403)
		return add_remedy(err, "-header='Authorization: ...' sends credentials");
	if (err && span_contains(span_of(error_message(err)), "already in use"))
		return add_remedy(err, "Go takes one CPU profile at a time, so try again soon; if "
				       "stacktop collect is the other user, its profiles are in "
				       "'store:cpu@now-5m..'");
	if (response->status != 404)
		return err;
	if (http_response_header(response, "X-Go-Pprof").len)
		return add_remedy(err, "the path /debug/pprof/ lists the profiles");
	return add_remedy(err, WHERE_PROFILES_ARE);
}

// Go's index page links each profile as <a href='NAME?debug=1'>, among pages that are none.
static struct error *refuse_index_page(struct span page)
{
	if (!span_contains(span_head(page, 1024), "<title>/debug/pprof/</title>"))
		return NULL;
	CLEANUP(buffer_deinit) struct buffer names = {0};
	for (struct span before; span_cut(page, "<a href='", &before, &page);) {
		struct span name = span_head(page, span_find_char(page, '\''));
		name = span_head(name, span_find_char(name, '?'));
		if (!span_is(name, "cmdline") && !span_is(name, "symbol") &&
		    !span_is(name, "trace") && names.len < 1000)
			buffer_printf(&names, "%s%.*s", names.len ? ", " : "",
				      SPAN_ARG(span_head(name, 100)));
	}
	if (!names.len)
		return NULL;
	return error_new("this is the HTML index of the server's profiles; add one of these to the "
			 "URL: %s (\"profile\" is CPU time)",
			 buffer_string(&names));
}

static void set_origin(struct profile *profile, const struct fetch *fetch)
{
	profile_ensure_mapping(profile);
	str_id origin = profile_intern(profile, span_of(fetch->origin));
	int64_t nanos_left = fetch->deadline - clock_monotonic();
	vec_for_each (mapping, &profile->mappings) {
		mapping->origin = origin;
		mapping->origin_start = mapping->start;
		mapping->origin_nanos_left = nanos_left;
	}
}

static struct error *load_url(const char *name, const struct source_settings *settings,
			      struct profile *profile, struct diag *diag)
{
	CLEANUP(fetch_deinit) struct fetch fetch = {settings, diag};
	TRY(settle_url(&fetch, name));
	CLEANUP(http_response_deinit) struct http_response response = {0};
	TRY(download(&fetch, &response));

	struct span content = buffer_span(&response.body);
	CLEANUP(blob_deinit) struct blob decoded = {0};
	if (http_response_header(&response, "Content-Encoding").len &&
	    compression_is_packed(content)) {
		TRY(compression_unpack(content, settings->max_input, &decoded));
		content = decoded.bytes;
	}
	TRY(refuse_index_page(content));
	if (span_starts_with(content, "num_symbols:")) // It would pass for a folded stack.
		return error_new("this is the server's page of symbols, not a profile");
	struct error *err =
		reader_read_any((struct blob){content}, settings->max_input, profile, diag);
	// Many services answer any path with a page of their own.
	if (err && !strstr(fetch.origin, "/pprof/") &&
	    span_starts_with(http_response_header(&response, "Content-Type"), "text/"))
		return add_remedy(err, WHERE_PROFILES_ARE);
	TRY(err);
	set_origin(profile, &fetch);
	return NULL;
}

int64_t url_source_seconds(const char *name, int64_t wanted)
{
	CLEANUP(fetch_deinit) struct fetch fetch = {&(struct source_settings){.seconds = wanted}};
	settle_url(&fetch, name);
	return fetch.seconds;
}

const struct source_kind url_source = {
	.recognizes = is_url,
	.load = load_url,
	.display_name = url_without_secrets,
	.waits = true,
	.is_transitory = true,
};

#include "cli/cmd/serve.h"

#include "cli/args/flags.h"
#include "cli/cmd/collecting.h"
#include "cli/cmd/store.h"
#include "web/serve.h"

enum { DEFAULT_MAX_PUSH = 32 << 20, LARGEST_MAX_PUSH = 1 << 30, DEFAULT_MAX_SERIES = 20000 };

struct serve_options {
	struct collecting_options collecting;
	struct options page;
	const char *retention, *read_token_file, *tls_cert, *tls_key;
	uint64_t max_push;
	int64_t max_series;
};

#define AT(member) offsetof(struct serve_options, member)

static const char server[] = "The server", access[] = "Who may push and read",
		  what[] = "What to collect";

static const struct option options[] = {
	{"listen", OPTION_TEXT, AT(page.http), "[HOST]:PORT",
	 "Where to listen; localhost:4040 unless set", server},
	{"store", OPTION_TEXT, COLLECTING_AT(scrape.source.store), "STORE", STORE_OPTION_HELP,
	 server},
	{"retention", OPTION_TEXT, AT(retention), "DURATION",
	 "Remove profiles once they are this old, such as 30d", server},
	{"max_push", OPTION_SIZE, AT(max_push), "SIZE",
	 "Refuse a push that is larger, or unpacks to more; 32MB unless set", server},
	{"max_series", OPTION_INTEGER, AT(max_series), "N",
	 "How many series a service may push to in an hour; 20000 unless set", server},
	COLLECTING_SPOOL_OPTIONS(server),

	{"push_token_file", OPTION_TEXT, COLLECTING_AT(push_token_file), "FILE",
	 "The token that pushes need, in place of STACKTOP_PUSH_TOKEN", access},
	{"read_token_file", OPTION_TEXT, AT(read_token_file), "FILE",
	 "The token that the page needs, in place of STACKTOP_READ_TOKEN", access},
	{"tls_cert", OPTION_TEXT, AT(tls_cert), "FILE", "Serve TLS with this certificate", access},
	{"tls_key", OPTION_TEXT, AT(tls_key), "FILE", "Its private key", access},
	{"http_host", OPTION_LIST, AT(page.http_hosts), "NAME",
	 "Also answer to this host name, for a proxy", access},
	{"http_auth", OPTION_TEXT, AT(page.http_auth), "none|token",
	 "On loopback, let every user read, or make up a token for it", access},

	{"every", OPTION_TEXT, COLLECTING_AT(every), "DURATION",
	 "How often to collect from the sources; 15s unless set", what},
	COLLECTING_TARGET_OPTIONS(what),
	COLLECTING_SOURCE_OPTIONS(what),
	STORE_TLS_OPTION(tls_ca, COLLECTING_AT(scrape.source.http),
			 "The authorities to trust for targets and the store", what),
};

static const struct option_table table = {options, ARRAY_LEN(options)};

static void serve_options_deinit(struct serve_options *chosen)
{
	collecting_options_deinit(&chosen->collecting);
	vec_deinit(&chosen->page.http_hosts);
}

static struct error *check_settings(const struct serve_settings *settings)
{
	if (pusher_is_wanted(settings->service.destination.store.location))
		return error_new(
			"-store: a server needs a store of its own; collect is what pushes to a URL");
	if (!settings->tls_cert != !settings->tls_key)
		return error_new("-tls_cert and -tls_key must be given together");
	if (settings->push_token && settings->read_token &&
	    strcmp(settings->push_token, settings->read_token) == 0)
		return error_new("the two tokens must differ, or whoever may push could read");
	if (settings->max_push_bytes == 0 || settings->max_push_bytes > LARGEST_MAX_PUSH)
		return error_new("-max_push: it is not between a byte and 1GB");
	return settings->max_series ? NULL : error_new("-max_series: it must be 1 or more");
}

static struct error *run(char **words, struct diag *diag, UNUSED int *status_out)
{
	CLEANUP(serve_options_deinit)
	struct serve_options chosen = {collecting_options_default(), options_default(),
				       .max_push = DEFAULT_MAX_PUSH,
				       .max_series = DEFAULT_MAX_SERIES};
	chosen.collecting.every = "15s";
	chosen.page.http = "localhost:4040";
	CLEANUP(flag_parser_deinit) struct flag_parser parser = {&table, &chosen};
	TRY(flags_parse(&parser, words));
	TRY(collecting_prepare(&chosen.collecting));
	AUTO_FREE char *read_token = NULL;
	TRY(collecting_read_token(chosen.read_token_file, "STACKTOP_READ_TOKEN", &read_token));

	const struct source_settings *source = &chosen.collecting.scrape.source;
	chosen.page.source.store = source->store;
	chosen.page.source.http.tls_ca = source->http.tls_ca;
	chosen.page.source.timeout_seconds = source->timeout_seconds;
	chosen.page.source.query.wants_all_labels = true;
	struct serve_settings settings = {
		.page = &chosen.page,
		.push_token = chosen.collecting.push_token,
		.read_token = read_token,
		.tls_cert = span_of(chosen.tls_cert).len ? chosen.tls_cert : NULL,
		.tls_key = span_of(chosen.tls_key).len ? chosen.tls_key : NULL,
		.max_push_bytes = chosen.max_push,
		.max_series = (size_t)MAX(chosen.max_series, 0),
	};
	if (span_of(chosen.retention).len) {
		TRY(error_wrap(times_parse_duration(span_of(chosen.retention), &settings.retention),
			       "-retention"));
		if (settings.retention <= 0)
			return error_new(
				"-retention: it would keep nothing; leave it out to keep everything");
	}
	TRY(collecting_service(&chosen.collecting, &parser.arguments, &settings.service));
	TRY(check_settings(&settings));
	return serve_run(&settings, diag);
}

const struct command serve_command = {
	.name = "serve",
	.usage = "[-listen=ADDRESS] [-store=STORE] [-targets=FILE] [SOURCE...]",
	.help = "Take pushed profiles, collect others, and show them all on a page",
	.options = &table,
	.run = run,
};

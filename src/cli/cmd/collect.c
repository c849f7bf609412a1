#include "cli/cmd/collect.h"

#include "cli/args/flags.h"
#include "cli/cmd/collecting.h"
#include "cli/cmd/store.h"
#include "collect/once.h"

static const char what[] = "What to collect", where[] = "Where to", reach[] = "Sources";

static const struct option options[] = {
	{"every", OPTION_TEXT, COLLECTING_AT(every), "DURATION",
	 "Keep collecting at this interval, such as 10s", what},
	COLLECTING_TARGET_OPTIONS(what),

	{"store", OPTION_TEXT, COLLECTING_AT(scrape.source.store), "STORE",
	 STORE_OPTION_HELP ", or the URL of stacktop serve", where},
	{"push_token_file", OPTION_TEXT, COLLECTING_AT(push_token_file), "FILE",
	 "The token for stacktop serve, in place of STACKTOP_PUSH_TOKEN", where},
	COLLECTING_SPOOL_OPTIONS(where),

	COLLECTING_SOURCE_OPTIONS(reach),
	STORE_TLS_OPTIONS(COLLECTING_AT(scrape.source.http), reach),
};

static const struct option_table table = {options, ARRAY_LEN(options)};

static struct error *keep_collecting(const struct collecting_options *chosen,
				     const text_list *sources, struct diag *diag)
{
	struct service_settings settings;
	TRY(collecting_service(chosen, sources, &settings));
	struct service *service;
	TRY(service_create(&settings, diag, &service));
	service_run(service);
	service_finish(service);
	return NULL;
}

static struct error *collect_now(const struct collecting_options *chosen, const text_list *sources,
				 struct diag *diag)
{
	const store_labels *labels = &chosen->parsed_labels;
	CLEANUP(target_vec_deinit) target_vec targets = {0};
	vec_for_each (source, sources)
		TRY(targets_add(&targets, *source, labels));
	if (span_of(chosen->targets).len) {
		CLEANUP(buffer_deinit) struct buffer json = {0};
		struct error *err = targets_read_file(chosen->targets, &json);
		err = err ? err : targets_add_listed(&targets, buffer_span(&json), labels);
		TRY(error_wrap(err, "%s", chosen->targets));
	}
	struct destination_settings destination = collecting_destination(chosen);
	return collect_once(&targets, &chosen->scrape, &destination, diag);
}

static struct error *run(char **words, struct diag *diag, UNUSED int *status_out)
{
	CLEANUP(collecting_options_deinit)
	struct collecting_options chosen = collecting_options_default();
	CLEANUP(flag_parser_deinit) struct flag_parser parser = {&table, &chosen};
	TRY(flags_parse(&parser, words));
	if (parser.arguments.len == 0 && !span_of(chosen.targets).len)
		return error_new("name a source or -targets, as in: stacktop collect -every=10s "
				 "localhost:6060");
	TRY(collecting_prepare(&chosen));
	return (chosen.every ? keep_collecting : collect_now)(&chosen, &parser.arguments, diag);
}

const struct command collect_command = {
	.name = "collect",
	.usage = "[-store=STORE] [-every=DURATION] [-label=K=V]... [-targets=FILE] [SOURCE...]",
	.help = "Store profiles from files, URLs and processes, once or as a service",
	.options = &table,
	.run = run,
};

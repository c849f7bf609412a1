#include "cli/cmd/collect.h"

#include <malloc.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli/args/flags.h"
#include "cli/cmd/store.h"
#include "collect/once.h"
#include "collect/service.h"

#define MIN_INTERVAL (10 * NANOS_PER_MILLI)
#define MAX_INTERVAL (INT64_C(366) * 24 * 3600 * NANOS_PER_SECOND)

struct collect_options {
	struct scrape_settings scrape;
	const char *every, *targets, *spool;
	uint64_t spool_size;
	text_list labels;
};

#define AT(member) offsetof(struct collect_options, member)

static const char what[] = "What to collect", service[] = "As a service", reach[] = "Sources";

static const struct option options[] = {
	{"store", OPTION_TEXT, AT(scrape.source.store), "STORE", STORE_OPTION_HELP, what},
	{"label", OPTION_LIST, AT(labels), "KEY=VALUE", "Give every profile this label", what},
	{"targets", OPTION_TEXT, AT(targets), "FILE", "More sources, in Prometheus's file_sd JSON",
	 what},
	{"no_gc", OPTION_BOOL, AT(scrape.skips_gc), NULL,
	 "Spare a Go server the garbage collection that makes its heap profile current", what},

	{"every", OPTION_TEXT, AT(every), "DURATION",
	 "Keep collecting at this interval, such as 10s", service},
	{"spool", OPTION_TEXT, AT(spool), "FOLDER", "Where profiles wait while the store is down",
	 service},
	{"spool_size", OPTION_SIZE, AT(spool_size), "SIZE",
	 "Beyond this the oldest are dropped; 1GB unless set", service},

	{"seconds", OPTION_INTEGER, AT(scrape.source.seconds), "N",
	 "How long a CPU profile or a recording lasts", reach},
	{"native", OPTION_BOOL, AT(scrape.source.native), NULL,
	 "Record only a pid's native frames and threads", reach},
	{"kernel", OPTION_BOOL, AT(scrape.source.kernel), NULL, "Record a pid's kernel frames too",
	 reach},
	{"timeout", OPTION_INTEGER, AT(scrape.source.timeout_seconds), "SECONDS",
	 "How long to wait for a target or the store", reach},
	{"header", OPTION_LIST, AT(scrape.source.http.headers), "'NAME: VALUE'",
	 "Send the targets an HTTP header; @FILE sends a file of them", reach},
	{"unix_socket", OPTION_TEXT, AT(scrape.source.http.unix_socket), "PATH",
	 "Reach the targets through a Unix socket", reach},
	STORE_TLS_OPTIONS(AT(scrape.source.http), reach),
	{"max_input", OPTION_SIZE, AT(scrape.source.max_input), "SIZE",
	 "Refuse a profile that unpacks to more; 4GB unless set", reach},
	{"symbolize", OPTION_TEXT, AT(scrape.symbolize), "MODE[:MODE]",
	 "How to name addresses before storing them, as for reports", reach},
	{"symbolize_skip", OPTION_TEXT, AT(scrape.symbolize_skip), "REGEX",
	 "Leave the addresses of the matching files unnamed", reach},
};

static const struct option_table table = {options, ARRAY_LEN(options)};

static void collect_options_deinit(struct collect_options *chosen)
{
	vec_deinit(&chosen->labels);
	vec_deinit(&chosen->scrape.source.http.headers);
}

// They stay in the order given, with any empty values, since they are overrides.
static struct error *parse_labels(const text_list *texts, store_labels *labels)
{
	vec_for_each (text, texts) {
		struct store_label label;
		if (!span_cut(span_of(*text), "=", &label.key, &label.value) || !label.key.len)
			return error_new("-label: \"%s\" is not KEY=VALUE", *text);
		vec_push(labels, label);
	}
	return NULL;
}

// Each fetch under way holds a few descriptors, and a thread that would get a heap of its own.
static void prepare_for_many_targets(void)
{
	struct rlimit files;
	if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	mallopt(M_ARENA_MAX, 2);
}

static void exit_now(void)
{
	_exit(STATUS_DONE);
}

static struct error *serve(const struct collect_options *chosen, const text_list *sources,
			   const store_labels *labels, struct diag *diag)
{
	struct service_settings settings = {
		.scrape = chosen->scrape,
		.sources = sources,
		.targets_file = chosen->targets,
		.labels = labels,
		.spool_folder = chosen->spool,
		.spool_bytes = chosen->spool_size,
		.exit_now = exit_now,
	};
	TRY(error_wrap(times_parse_duration(span_of(chosen->every), &settings.interval), "-every"));
	if (settings.interval < MIN_INTERVAL || settings.interval > MAX_INTERVAL)
		return error_new("-every: %s is not between 10ms and a year", chosen->every);
	vec_for_each (source, sources)
		if (strcmp(*source, "-") == 0)
			return error_new("standard input can be read only once; leave out -every");
	signal(SIGPIPE, SIG_IGN); // Collecting goes on when the reader of the log has gone.
	return service_run(&settings, diag);
}

static struct error *collect_now(const struct collect_options *chosen, const text_list *sources,
				 const store_labels *labels, struct diag *diag)
{
	CLEANUP(target_vec_deinit) target_vec targets = {0};
	vec_for_each (source, sources)
		TRY(targets_add(&targets, *source, labels));
	if (span_of(chosen->targets).len) {
		CLEANUP(buffer_deinit) struct buffer json = {0};
		struct error *err = targets_read_file(chosen->targets, &json);
		err = err ? err : targets_add_listed(&targets, buffer_span(&json), labels);
		TRY(error_wrap(err, "%s", chosen->targets));
	}
	return collect_once(&targets, &chosen->scrape, diag);
}

static struct error *run(char **words, struct diag *diag, UNUSED int *status_out)
{
	CLEANUP(collect_options_deinit)
	struct collect_options chosen = {.scrape.source = options_default().source,
					 .spool_size = 1 << 30};
	CLEANUP(flag_parser_deinit) struct flag_parser parser = {&table, &chosen};
	TRY(flags_parse(&parser, words));
	if (parser.arguments.len == 0 && !span_of(chosen.targets).len)
		return error_new("name a source or -targets, as in: stacktop collect -every=10s "
				 "localhost:6060");
	CLEANUP(vec_deinit) store_labels labels = {0};
	TRY(parse_labels(&chosen.labels, &labels));
	prepare_for_many_targets();
	return (chosen.every ? serve : collect_now)(&chosen, &parser.arguments, &labels, diag);
}

const struct command collect_command = {
	.name = "collect",
	.usage = "[-store=STORE] [-every=DURATION] [-label=K=V]... [-targets=FILE] [SOURCE...]",
	.help = "Store profiles from files, URLs and processes, once or as a service",
	.options = &table,
	.run = run,
};

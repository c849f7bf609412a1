#include "cli/cmd/show.h"

#include <unistd.h>

#include "cli/args/flags.h"
#include "cli/args/shorthands.h"
#include "cli/help/completion.h"
#include "cli/help/manual.h"
#include "driver/load.h"
#include "driver/render.h"
#include "report/registry.h"
#include "shell/shell.h"
#include "symbolize/symbolize.h"
#include "tui/tui.h"
#include "web/history.h"
#include "web/web.h"

// What the flags say beyond the options.
struct wishes {
	const struct report_type *type;
	const char *pattern;
	bool has_shorthand[ARRAY_LEN(shorthands)];
	bool wants_version, wants_manual;
	const char *completion_shell;
};

static struct error *take_report(struct flag_parser *parser, struct flag flag,
				 const struct report_type *type)
{
	struct wishes *wishes = parser->context;
	const char *pattern = NULL;
	bool is_chosen;
	if (type->takes_pattern) {
		TRY(flags_take_value(parser, flag, &pattern));
		is_chosen = *pattern;
	} else {
		TRY(flags_take_bool(flag, &is_chosen));
	}
	if (is_chosen && wishes->type && wishes->type != type)
		return error_new("-%s and -%s are both reports; choose one", wishes->type->name,
				 type->name);
	if (is_chosen || wishes->type == type) {
		wishes->type = is_chosen ? type : NULL;
		wishes->pattern = pattern;
	}
	return NULL;
}

static struct error *take_wish(struct flag_parser *parser, struct flag flag, bool *is_known_out)
{
	struct wishes *wishes = parser->context;
	*is_known_out = true;
	const struct report_type *type = report_type_named(flag.name);
	if (type)
		return take_report(parser, flag, type);
	for (size_t i = 0; i < ARRAY_LEN(shorthands); i++)
		if (span_is(flag.name, shorthands[i].name))
			return flags_take_bool(flag, &wishes->has_shorthand[i]);
	if (span_is(flag.name, "version"))
		return flags_take_bool(flag, &wishes->wants_version);
	if (span_is(flag.name, "manual"))
		return flags_take_bool(flag, &wishes->wants_manual);
	if (span_is(flag.name, "completion"))
		return flags_take_value(parser, flag, &wishes->completion_shell);
	*is_known_out = false;
	return NULL;
}

static void apply_shorthands(const struct wishes *wishes, struct report_settings *settings,
			     struct diag *diag)
{
	for (size_t i = 0; i < ARRAY_LEN(shorthands); i++) {
		if (!wishes->has_shorthand[i])
			continue;
		settings->mean |= shorthands[i].is_mean;
		if (*settings->sample_index)
			diag_warn(diag, "ignoring -%s, since the sample type %s is chosen already",
				  shorthands[i].name, settings->sample_index);
		else
			settings->sample_index = shorthands[i].sample_type;
	}
}

static struct error *check_combination(const struct wishes *wishes, const struct options *options)
{
	if (wishes->type && *options->http)
		return error_new("-%s and -http conflict; choose one", wishes->type->name);
	if (options->tui && (wishes->type || *options->http || span_of(options->output).len))
		return error_new("-%s and -tui conflict; choose one", wishes->type
									      ? wishes->type->name
								      : *options->http ? "http"
										       : "output");
	if (options->no_browser && !*options->http)
		return error_new("-no_browser needs -http");
	if (options->base.len && options->diff_base.len)
		return error_new("-base and -diff_base conflict; choose one");
	// The page of a store can choose a base later.
	if (options->normalize && !options->base.len && !options->diff_base.len &&
	    !*options->report.times.base_time_range &&
	    !(*options->http && store_history_is_wanted(&options->sources)))
		return error_new("-normalize needs -base or -diff_base");
	if (options->report.fail_above != NEVER_FAIL && !(options->report.fail_above >= 0))
		return error_new("-fail_above must be a percentage of 0 or more");
	if (options->report.fail_above >= 0 && wishes->type != report_type_named(SPAN("compare")))
		return error_new("-fail_above needs -compare");
	return NULL;
}

// Answers the flags that ask about the program itself. It adds nothing if there is none.
static struct error *describe_program(const struct flag_parser *parser, struct buffer *out)
{
	const struct wishes *wishes = parser->context;
	if (wishes->wants_version)
		buffer_add_string(out, "stacktop " STACKTOP_VERSION "\n");
	else if (wishes->wants_manual)
		manual_write(out);
	else if (wishes->completion_shell)
		return completion_write(wishes->completion_shell, out);
	return NULL;
}

// People run report after report on a saved profile, and have read its warnings before.
static bool is_one_of_many_reports(const struct report_type *type, const struct options *options)
{
	return type && !type->extension && strcmp(type->name, "comments") != 0 &&
	       !span_of(options->output).len && isatty(STDOUT_FILENO) && isatty(STDERR_FILENO) &&
	       !load_takes_time(&options->sources, options);
}

static struct error *show(const struct wishes *wishes, const struct options *options,
			  struct diag *diag, int *status_out)
{
	const text_list *sources = &options->sources;
	if (options->tui)
		return tui_run(sources, options, diag);
	if (*options->http)
		return web_run(sources, options, diag);
	if (wishes->type && load_takes_time(sources, options))
		TRY(render_check(wishes->type, wishes->pattern, options));
	CLEANUP(profile_destroyp) struct profile *profile = NULL;
	struct options loading = *options;
	loading.warns_briefly = is_one_of_many_reports(wishes->type, options);
	TRY(load_profile(sources, &loading, diag, &profile));
	if (!wishes->type && span_of(options->output).len)
		diag_note(diag,
			  "-output names no report, so the shell opens; add one, such as -html");
	if (!wishes->type)
		return shell_run(profile, options, diag);

	struct render_request request = {profile, wishes->type, wishes->pattern, options,
					 .diag = diag};
	bool raises_alarm = false;
	TRY(render_and_deliver(&request, &raises_alarm));
	*status_out = raises_alarm ? STATUS_ALARM : STATUS_DONE;
	return NULL;
}

struct error *show_run(char **words, struct diag *diag, int *status_out)
{
	CLEANUP(options_deinit) struct options options = options_default();
	struct wishes wishes = {0};
	CLEANUP(flag_parser_deinit)
	struct flag_parser parser = {&options_table, &options, take_wish, &wishes};
	TRY(flags_parse(&parser, words));

	CLEANUP(buffer_deinit) struct buffer description = {0};
	TRY(describe_program(&parser, &description));
	if (description.len)
		return command_print(buffer_span(&description));

	text_list sources = {parser.arguments.items, parser.arguments.len};
	if (sources.len == 0 && parser.last_split.value)
		return error_new("name a profile; -%.*s took the word after it as its value",
				 SPAN_ARG(parser.last_split.name));
	if (sources.len == 0)
		return error_new("name a profile, as in: stacktop -top cpu.pb.gz; -help says more");
	options.binaries.items = sources.items;
	for (; sources.len > 1 && symbolize_is_binary(*sources.items); sources.len--) {
		options.binaries.len++;
		sources.items++;
	}
	options.sources = sources;
	TRY(check_combination(&wishes, &options));
	TRY(render_check_output(wishes.type, &options));
	apply_shorthands(&wishes, &options.report, diag);
	if (wishes.type && wishes.type->normalizes_itself) {
		options.report.normalize = options.normalize;
		options.normalize = false;
		options.labels_runs = true;
	}
	// In the shell and on the page, any label may be asked for later.
	options.source.ignores_times = wishes.type && !wishes.type->uses_times &&
				       !time_ranges_are_set(&options.report.times) &&
				       !load_takes_time(&sources, &options); // That is saved whole.
	options.source.query.wants_all_labels = !wishes.type;
	return show(&wishes, &options, diag, status_out);
}

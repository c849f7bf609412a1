#include "shell/shell.h"

#include "driver/render.h"
#include "shell/child.h"
#include "shell/explain.h"
#include "shell/input.h"
#include "shell/statement.h"
#include "shell/variables.h"

enum { DEFAULT_TOP_ROWS = 10 };

// Takes text that ends in a line break.
static void show(struct diag *diag, const struct buffer *text)
{
	struct span lines = buffer_span(text);
	if (span_strip_suffix(&lines, "\n"))
		diag_note(diag, "%.*s", SPAN_ARG(lines));
}

static struct error *describe_profile(const struct variables *variables, struct diag *diag)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	TRY(render_summary(variables->profile, &variables->options, &text));
	show(diag, &text);
	return NULL;
}

static struct options options_for(const struct report_words *words, struct options options)
{
	struct span name = span_of(words->type->name);
	struct report_settings *report = &options.report;
	struct filters *filters = &report->filters;
	if (words->focus)
		*(span_is(name, "tags") ? &filters->tagfocus : &filters->focus) = words->focus;
	if (words->ignore)
		*(span_is(name, "tags") ? &filters->tagignore : &filters->ignore) = words->ignore;
	if (words->sorts_by_cum)
		report->sort = SORT_CUM;
	if (words->has_count)
		report->nodecount = words->count;
	if (report->nodecount == -1 && (span_is(name, "top") || span_is(name, "text")))
		report->nodecount = DEFAULT_TOP_ROWS;
	if (words->output || words->pipe_command)
		options.output = words->output ? words->output : "";
	return options;
}

// The caller frees the result.
static char *expand_home(struct span path)
{
	const char *home = getenv("HOME");
	return home && (span_is(path, "~") || span_starts_with(path, "~/"))
		       ? memory_printf("%s%.*s", home, SPAN_ARG(span_skip(path, 1)))
		       : span_to_string(path);
}

static struct error *render(const void *request)
{
	return render_and_deliver(request, NULL);
}

static struct error *run_report(const struct variables *variables, const struct report_words *words,
				struct diag *diag)
{
	struct options options = options_for(words, variables->options);
	AUTO_FREE char *output = expand_home(span_of(options.output));
	options.output = output;
	TRY(render_check_output(words->type, &options));
	struct render_request request = {
		.profile = variables->profile,
		.type = words->type,
		.pattern = words->pattern,
		.options = &options,
		.is_interactive = !words->pipe_command, // A command takes an image too.
		.diag = diag,
	};
	return job_run(&(struct job){.run = render,
				     .context = &request,
				     .pipe_command = words->pipe_command,
				     .diag = diag});
}

static struct error *set_named(struct variables *variables, const char *name, const char *value)
{
	return variables_set(variables, option_named(&options_table, span_of(name)), value);
}

static void clear_filters(struct filters *filters)
{
	filters->focus = filters->ignore = filters->hide = "";
	filters->tagfocus = filters->tagignore = "";
}

static struct error *execute(struct variables *variables, const struct statement *statement,
			     struct diag *diag)
{
	CLEANUP(buffer_deinit) struct buffer answer = {0};
	switch (statement->kind) {
	case STATEMENT_REPORT:
		return run_report(variables, &statement->report, diag);
	case STATEMENT_SET:
		return variables_set(variables, statement->option, statement->text);
	case STATEMENT_SELECT_SAMPLE_TYPE:
		if (statement->mean)
			TRY(set_named(variables, "mean", statement->mean));
		return set_named(variables, "sample_index", statement->text);
	case STATEMENT_CLEAR_FILTERS:
		clear_filters(&variables->options.report.filters);
		break;
	case STATEMENT_LIST_OPTIONS:
		variables_list(variables, &answer);
		break;
	case STATEMENT_HELP:
		TRY(explain_topic(statement->text, &answer));
		break;
	case STATEMENT_NOTHING:
	case STATEMENT_QUIT:
		break;
	}
	show(diag, &answer);
	return NULL;
}

struct error *shell_run(const struct profile *profile, const struct options *options,
			struct diag *diag)
{
	CLEANUP(variables_deinit) struct variables variables = {profile, *options};
	variables.options.report.compact_labels = true; // The greeting says it once.
	struct error *err = describe_profile(&variables, diag);
	if (err)
		diag_fail(diag, err);
	diag_note(diag, "Type top to begin, help for all commands, or o for the options.");

	CLEANUP(input_deinit) struct input input = {0};
	input_init(&input, profile, diag);
	for (;;) {
		TRY(input_read(&input));
		CLEANUP(statement_deinit) struct statement statement = {0};
		err = statement_parse(buffer_span(&input.line), profile, &statement);
		if (input.has_ended || statement.kind == STATEMENT_QUIT)
			return err;
		if (!err)
			err = execute(&variables, &statement, diag);
		if (err)
			diag_fail(diag, err);
	}
}

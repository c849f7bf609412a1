#include "shell/shell.h"

#include "driver/render.h"
#include "model/sample_index.h"
#include "shell/command.h"
#include "shell/explain.h"
#include "shell/input.h"
#include "shell/job.h"
#include "shell/variables.h"

enum { DEFAULT_TOP_ROWS = 10 };

// Takes text that ends in a line break.
static void show(struct diag *diag, const struct buffer *text)
{
	struct span lines = buffer_span(text);
	if (span_strip_suffix(&lines, "\n"))
		diag_note(diag, "%.*s", SPAN_ARG(lines));
}

static bool has_values(const struct profile *profile, size_t column)
{
	for (size_t i = 0; i < profile->samples.len; i++)
		if (profile_values(profile, i)[column])
			return true;
	return false;
}

static struct error *describe_profile(const struct variables *variables, struct diag *diag)
{
	const struct profile *profile = variables->profile;
	CLEANUP(buffer_deinit) struct buffer text = {0};
	TRY(render_summary(profile, &variables->options, &text));
	show(diag, &text);

	size_t column;
	TRY(sample_index_find(profile, variables->options.report.sample_index, &column));
	if (profile->sample_types.len > 1 && !has_values(profile, column))
		diag_warn(diag, "every value of this sample type is zero; `o` lists the others");
	return NULL;
}

static struct options options_for(const struct report_command *command, struct options options)
{
	struct span name = span_of(command->type->name);
	struct report_settings *report = &options.report;
	struct filters *filters = &report->filters;
	if (command->focus)
		*(span_is(name, "tags") ? &filters->tagfocus : &filters->focus) = command->focus;
	if (command->ignore)
		*(span_is(name, "tags") ? &filters->tagignore : &filters->ignore) = command->ignore;
	if (command->sorts_by_cum)
		report->sort = SORT_CUM;
	if (command->has_count)
		report->nodecount = command->count;
	if (report->nodecount == -1 && (span_is(name, "top") || span_is(name, "text")))
		report->nodecount = DEFAULT_TOP_ROWS;
	if (command->output || command->pipe_command)
		options.output = command->output ? command->output : "";
	return options;
}

static struct error *render(const void *request)
{
	return render_and_deliver(request, NULL);
}

static struct error *run_report(const struct variables *variables,
				const struct report_command *command, struct diag *diag)
{
	struct options options = options_for(command, variables->options);
	struct render_request request = {
		.profile = variables->profile,
		.type = command->type,
		.pattern = command->pattern,
		.options = &options,
		.is_interactive = !command->pipe_command, // A command takes an image too.
		.diag = diag,
	};
	return job_run(&(struct job){.run = render,
				     .context = &request,
				     .pipe_command = command->pipe_command,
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

static struct error *execute(struct variables *variables, const struct command *command,
			     struct diag *diag)
{
	CLEANUP(buffer_deinit) struct buffer answer = {0};
	switch (command->kind) {
	case COMMAND_REPORT:
		return run_report(variables, &command->report, diag);
	case COMMAND_SET:
		return variables_set(variables, command->option, command->text);
	case COMMAND_SELECT_SAMPLE_TYPE:
		if (command->mean)
			TRY(set_named(variables, "mean", command->mean));
		return set_named(variables, "sample_index", command->text);
	case COMMAND_CLEAR_FILTERS:
		clear_filters(&variables->options.report.filters);
		break;
	case COMMAND_LIST_OPTIONS:
		variables_list(variables, &answer);
		break;
	case COMMAND_HELP:
		TRY(explain_topic(command->text, &answer));
		break;
	case COMMAND_NOTHING:
	case COMMAND_QUIT:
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
		CLEANUP(command_deinit) struct command command = {0};
		err = command_parse(buffer_span(&input.line), profile, &command);
		if (input.has_ended || command.kind == COMMAND_QUIT)
			return err;
		if (!err)
			err = execute(&variables, &command, diag);
		if (err)
			diag_fail(diag, err);
	}
}

#include "driver/render.h"

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/diff/comparison.h"
#include "base/file.h"
#include "base/output.h"
#include "base/path.h"
#include "driver/pager.h"
#include "driver/viewer.h"
#include "report/legend.h"
#include "report/registry.h"
#include "symbolize/symbolize.h"

struct error *render_check(const struct report_type *type, const char *pattern,
			   const struct options *options)
{
	if (span_of(options->output).len)
		TRY(output_check_path(options->output));
	if (type == report_type_named(SPAN("compare")) && !options->diff_base.len &&
	    !span_of(options->report.times.base_time_range).len)
		return comparison_lacks_base();
	TRY(time_ranges_check(&options->report.times));
	TRY(filters_check_pattern(type->name, pattern));
	return filters_check(&options->report.filters);
}

static bool is_in_folder(const char *path, const char *folder)
{
	CLEANUP(string_vec_deinit) string_vec files = {0};
	error_destroy(file_list_folder(folder, &files)); // Loading it will say why.
	vec_for_each (file, &files)
		if (file_is_same(*file, path))
			return true;
	return false;
}

// All files in a folder are read, so the next run would add the result to its own sources.
static struct error *check_outside_folder(const struct report_type *type, const char *output,
					  const char *folder)
{
	struct span path = span_of(output);
	AUTO_FREE char *parent = memory_printf("%.*s", SPAN_ARG(path_folder(path)));
	bool has_file = path.len || (type->extension && isatty(STDOUT_FILENO));
	bool is_hidden = path.len && span_starts_with(path_base(path), ".");
	struct stat status;
	if (stat(folder, &status) != 0 || !S_ISDIR(status.st_mode))
		return NULL;
	bool is_redirected =
		!path.len && fstat(STDOUT_FILENO, &status) == 0 && S_ISREG(status.st_mode);
	if ((has_file && !is_hidden && file_is_same(parent, folder)) ||
	    (is_redirected && is_in_folder("/dev/stdout", folder)))
		return error_new("%s would be read as an input next time, since all files "
				 "in %s are read; put it elsewhere",
				 path.len ? output : "the output", folder);
	return NULL;
}

struct error *render_check_output(const struct report_type *type, const struct options *options)
{
	const text_list *lists[] = {&options->sources, &options->base, &options->diff_base};
	for (size_t i = 0; type && type->is_readable && i < ARRAY_LEN(lists); i++)
		vec_for_each (name, lists[i])
			TRY(check_outside_folder(type, options->output, *name));
	struct stat output;
	if (!options->output || stat(options->output, &output) != 0 || !S_ISREG(output.st_mode))
		return NULL;
	if (symbolize_is_binary(options->output))
		return error_new("the output would replace the program %s", options->output);
	// A profile may replace a source that is named, as when more is merged into it.
	bool may_replace = type == report_type_named(SPAN("proto"));
	for (size_t i = 0; i < ARRAY_LEN(lists); i++)
		vec_for_each (name, lists[i]) {
			if (!may_replace && file_is_same(*name, options->output))
				return error_new("the output %s would replace the input %s",
						 options->output, *name);
			if (is_in_folder(options->output, *name))
				return error_new("the output %s would replace an input, since all "
						 "files in %s are read; put it elsewhere",
						 options->output, *name);
		}
	return NULL;
}

struct error *render_to_buffer(const struct render_request *request, struct buffer *out,
			       bool *raises_alarm_out)
{
	struct report_settings settings = options_for_report(request->options);
	CLEANUP(report_deinit) struct report report;
	TRY(report_init(&report, request->type, request->profile, request->pattern, &settings,
			request->diag));
	report.timeout_seconds = request->options->source.timeout_seconds;
	TRY(request->type->write(&report, out));
	AUTO_FREE char *loss = report_rounding_loss(&report);
	if (loss)
		diag_warn(request->diag, "%s", loss);
	if (raises_alarm_out)
		*raises_alarm_out = report.raises_alarm;
	return NULL;
}

// For a report that must be whole before it is known where it goes.
static struct error *deliver_whole(const struct render_request *request, bool *raises_alarm_out)
{
	const struct report_type *type = request->type;
	CLEANUP(buffer_deinit) struct buffer content = {0};
	TRY(render_to_buffer(request, &content, raises_alarm_out));
	if (type->viewer_package)
		return viewer_open_report(type, buffer_span(&content));

	AUTO_FREE char *suffix = memory_printf(".%s", type->extension);
	AUTO_FREE char *path = NULL;
	TRY(output_claim_numbered("profile", suffix, &path));
	struct error *err = output_write_file(path, buffer_span(&content));
	if (err)
		unlink(path);
	else
		diag_note(request->diag, "Generating report in %s", path);
	return err;
}

static struct error *deliver_to_standard_output(const struct render_request *request,
						bool *raises_alarm_out)
{
	struct options options = *request->options;
	struct winsize window;
	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0)
		options.report.terminal_columns = window.ws_col;
	struct render_request fitted = *request;
	fitted.options = &options;

	CLEANUP(pager_deinit) struct pager pager;
	pager_open(&pager, request->diag);
	pager.output.is_text = !request->type->extension;
	pager.output.has_colour =
		pager.output.is_text && isatty(STDOUT_FILENO) && output_is_colour_wanted();
	TRY(render_to_buffer(&fitted, &pager.output.buffer, raises_alarm_out));
	return pager_commit(&pager);
}

struct error *render_and_deliver(const struct render_request *request, bool *raises_alarm_out)
{
	const struct report_type *type = request->type;
	const char *path = span_of(request->options->output).len ? request->options->output : NULL;
	bool is_for_a_person = request->is_interactive || isatty(STDOUT_FILENO);
	if (!path && (type->viewer_package || (type->extension && is_for_a_person)))
		return deliver_whole(request, raises_alarm_out);

	if (!path)
		return deliver_to_standard_output(request, raises_alarm_out);

	CLEANUP(output_deinit) struct output output = {0};
	TRY(output_open_path(&output, path));
	output.is_text = !type->extension;
	output.has_colour = output.is_text && isatty(output.fd) && output_is_colour_wanted();
	TRY(render_to_buffer(request, &output.buffer, raises_alarm_out));
	TRY(output_commit(&output));
	diag_note(request->diag, "Generating report in %s", path);
	return NULL;
}

struct error *render_summary(const struct profile *profile, const struct options *options,
			     struct buffer *out)
{
	static const struct report_type summary = {.name = "summary", .needs_no_stacks = true};

	struct report_settings settings = options->report;
	settings.filters = (struct filters){0};
	settings.tagroot = settings.tagleaf = "";
	settings.blame = false;
	CLEANUP(diag_deinit) struct diag unheard = {0};
	CLEANUP(report_deinit) struct report report;
	TRY(report_init(&report, &summary, profile, NULL, &settings, &unheard));
	legend_add_profile(&report, out);
	if (report.total == 0 && profile->sample_types.len > 1)
		buffer_add_string(
			out, "This sample type adds up to 0; sample_index=NAME chooses another.\n");
	return NULL;
}

#include "commands.h"

#include "codec/json.h"
#include "driver/render.h"
#include "format/pprof/proto.h"
#include "format/reader_table.h"
#include "report/annotate/disasm.h"
#include "report/graph/image.h"
#include "report/registry.h"
#include "shell/complete.h"
#include "shell/explain.h"
#include "shell/statement.h"
#include "shell/variables.h"
#include "targets.h"
#include "transform/label_filters.h"
#include "transform/merge/merge.h"
#include "transform/prune.h"

struct scene {
	struct span text;
	struct profile *profile; // NULL if the input has none.
	struct variables variables;
	struct diag diag;
};

static struct scene scene_of(struct span input)
{
	struct scene scene = {.profile = profile_create()};
	if (!span_next_field(&input, '\0', &scene.text) || !proto_reader.recognizes(input) ||
	    !succeeded(proto_reader.read(input, scene.profile, &scene.diag))) {
		profile_destroy(TAKE(scene.profile));
		scene.text.len = 0;
	}
	scene.variables = (struct variables){scene.profile, options_default()};
	return scene;
}

static void scene_deinit(struct scene *scene)
{
	variables_deinit(&scene->variables);
	profile_destroy(scene->profile);
	diag_deinit(&scene->diag);
}

static void try_statement(struct variables *variables, struct span line)
{
	CLEANUP(statement_deinit) struct statement statement = {0};
	CLEANUP(buffer_deinit) struct buffer answer = {0};
	if (!succeeded(statement_parse(line, variables->profile, &statement)))
		return;
	if (statement.kind == STATEMENT_SET)
		error_destroy(variables_set(variables, statement.option, statement.text));
	else if (statement.kind == STATEMENT_HELP)
		error_destroy(explain_topic(statement.text, &answer));
	else if (statement.kind == STATEMENT_LIST_OPTIONS)
		variables_list(variables, &answer);
}

void fuzz_shell(struct span input)
{
	CLEANUP(scene_deinit) struct scene scene = scene_of(input);
	for (struct span line; span_next_line(&scene.text, &line);) {
		try_statement(&scene.variables, line);
		CLEANUP(completions_deinit)
		struct completions completions = completions_find(scene.profile, line);
		if (completions.word_len > line.len)
			abort();
	}
}

void fuzz_tag_filters(struct span input)
{
	CLEANUP(scene_deinit) struct scene scene = scene_of(input);
	if (!scene.profile)
		return;
	CLEANUP(label_units_deinit) struct label_units units;
	label_units_init(&units, scene.profile);
	for (struct span line; span_next_line(&scene.text, &line);) {
		AUTO_FREE char *value = span_to_string(line);
		AUTO_FREE bool *matches = NULL;
		error_destroy(label_filter_match(scene.profile, &units, "tagfocus", value,
						 &scene.diag, &matches));
	}
}

// Returns the pattern, which the caller frees.
static char *set_options(struct scene *scene)
{
	struct span pattern = SPAN(".");
	for (struct span line, name, rest; span_next_line(&scene->text, &line);) {
		bool has_value = span_cut(line, "=", &name, &rest);
		const struct option *option = option_named(&options_table, name);
		AUTO_FREE char *value = span_to_string(rest);
		if (!has_value && line.len)
			pattern = line;
		else if (option && option->type != OPTION_LIST)
			error_destroy(variables_set(&scene->variables, option, value));
	}
	return span_to_string(pattern);
}

// As if the profile were given twice, which also sends it through the merger.
static struct profile *doubled(struct profile *profile)
{
	CLEANUP(merger_deinit) struct merger merger;
	merger_init(&merger);
	for (int i = 0; i < 2; i++)
		if (!succeeded(merger_add(&merger, profile)))
			return NULL;
	return merger_finish(&merger);
}

static bool needs_a_program(const struct report_type *type)
{
	return type->viewer_package || type->write == image_write || type->write == disasm_write;
}

// What is written for other programs must be in the format that it claims.
static void check_output(const struct report_type *type, struct span output)
{
	struct span extension = span_of(type->extension);
	CLEANUP(json_destroyp) struct json *json = NULL;
	CLEANUP(profile_destroyp) struct profile *copy = profile_create();
	CLEANUP(diag_deinit) struct diag diag = {0};
	struct error *err = NULL;
	if (span_is(span_of(type->name), "json") || span_ends_with(extension, ".json"))
		err = json_parse(output, &json);
	else if (span_is(extension, "pb.gz"))
		err = reader_read_any((struct blob){output}, UINT32_MAX, copy, &diag);
	if (err) {
		fprintf(stderr, "-%s cannot be read back: %s\n", type->name, error_message(err));
		abort();
	}
}

void fuzz_reports(struct span input)
{
	CLEANUP(scene_deinit) struct scene scene = scene_of(input);
	if (!scene.profile)
		return;
	AUTO_FREE char *pattern = set_options(&scene);
	CLEANUP(profile_destroyp)
	struct profile *sum = input.len % 2 ? doubled(scene.profile) : NULL;
	error_destroy(prune_dropped_frames(sum ? sum : scene.profile));

	struct options *options = &scene.variables.options;
	struct render_request request = {.profile = sum ? sum : scene.profile,
					 .pattern = pattern,
					 .options = options,
					 .diag = &scene.diag};
	CLEANUP(buffer_deinit) struct buffer out = {0};
	for (size_t i = 0; (request.type = report_type_at(i)); i++, out.len = 0) {
		options->report.normalize = options->normalize && request.type->normalizes_itself;
		if (!needs_a_program(request.type) &&
		    succeeded(render_to_buffer(&request, &out, NULL)))
			check_output(request.type, buffer_span(&out));
	}
	error_destroy(render_summary(request.profile, options, &out));
}

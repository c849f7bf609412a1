#include "report/speedscope.h"

#include "analysis/thread_groups.h"
#include "base/path.h"
#include "codec/json_writer.h"

struct speedscope {
	struct report *report;
	struct json_writer json;
	struct node_table nodes;
	uint32_t *frame_numbers; // By node; NO_INDEX until used.
	index_vec frames;
	const char *unit;
	struct scale scale;
};

static void speedscope_deinit(struct speedscope *writer)
{
	node_table_deinit(&writer->nodes);
	free(writer->frame_numbers);
	vec_deinit(&writer->frames);
}

static int64_t weight_of(const struct speedscope *writer, uint32_t sample)
{
	const struct report *report = writer->report;
	int64_t value = report_divide(
		report, weight_value(measure_sample(report->measure, report->view, sample)));
	double factor = scale_apply(writer->scale, 1).number;
	return factor == 1 ? value : number_truncate((double)value * factor);
}

static void write_stack(struct speedscope *writer, const path_vec *path)
{
	json_write_open(&writer->json, '[');
	vec_for_each (step, path) {
		uint32_t *number = &writer->frame_numbers[step_node(*step)];
		if (*number == NO_INDEX) {
			*number = (uint32_t)writer->frames.len;
			vec_push(&writer->frames, step_node(*step));
		}
		json_write_integer(&writer->json, *number);
	}
	json_write_close(&writer->json, ']');
}

static void write_thread(struct speedscope *writer, const struct thread_group *thread)
{
	struct json_writer *json = &writer->json;
	const struct profile *view = writer->report->view;
	json_write_line_break(json);
	json_write_open(json, '{');
	json_write_text(json_write_key(json, "type"), SPAN("sampled"));
	json_write_text(json_write_key(json, "name"), thread->name
							      ? profile_text(view, thread->name)
							      : writer->report->sample_type);
	json_write_text(json_write_key(json, "unit"), span_of(writer->unit));

	CLEANUP(vec_deinit) path_vec path = {0};
	json_write_open(json_write_key(json, "samples"), '[');
	vec_for_each (sample, &thread->samples) {
		node_table_path(&writer->nodes, &view->samples.items[*sample], &path);
		write_stack(writer, &path);
	}
	json_write_close(json, ']');

	int64_t sum = 0;
	json_write_open(json_write_key(json, "weights"), '[');
	vec_for_each (sample, &thread->samples) {
		json_write_integer(json, weight_of(writer, *sample));
		sum = wrapping_add(sum, weight_of(writer, *sample));
	}
	json_write_close(json, ']');
	json_write_integer(json_write_key(json, "startValue"), 0);
	json_write_integer(json_write_key(json, "endValue"), sum);
	json_write_close(json, '}');
}

static void write_frames(struct speedscope *writer)
{
	struct json_writer *json = &writer->json;
	json_write_open(json_write_key(json, "shared"), '{');
	json_write_open(json_write_key(json, "frames"), '[');
	vec_for_each (index, &writer->frames) {
		const struct node *node = &writer->nodes.nodes.items[*index];
		json_write_line_break(json);
		json_write_open(json, '{');
		json_write_text(json_write_key(json, "name"),
				node->name && !node->address
					? profile_text(writer->report->view, node->name)
					: node_table_name(&writer->nodes, *index));
		if (node->file)
			json_write_text(json_write_key(json, "file"),
					profile_text(writer->report->view, node->file));
		if (node->line)
			json_write_integer(json_write_key(json, "line"), node->line);
		json_write_close(json, '}');
	}
	json_write_close(json, ']');
	json_write_close(json, '}');
}

static struct error *choose_unit(struct speedscope *writer)
{
	const struct report *report = writer->report;
	writer->unit = units_are_convertible(report->sample_unit, SPAN("ns"))  ? "nanoseconds"
		       : units_are_convertible(report->sample_unit, SPAN("b")) ? "bytes"
									       : "none";
	writer->scale = scale_between(strcmp(writer->unit, "none") ? report->sample_unit : SPAN(""),
				      span_of(writer->unit));
	for (uint32_t i = 0; i < report->view->samples.len; i++)
		if (weight_of(writer, i) < 0)
			return error_new(
				"speedscope cannot show negative values, which a diff has; use "
				"-flamegraph or -html");
	return NULL;
}

struct error *speedscope_write(struct report *report, struct buffer *out)
{
	CLEANUP(speedscope_deinit) struct speedscope writer = {report, {.out = out}};
	TRY(choose_unit(&writer));
	struct node_detail detail = report_node_detail(report);
	if (detail.granularity == GRANULARITY_DEFAULT)
		detail.granularity = GRANULARITY_FILE_FUNCTIONS;
	node_table_init(&writer.nodes, report->view, &detail);
	writer.frame_numbers = memory_no_indexes(writer.nodes.nodes.len);
	CLEANUP(thread_groups_deinit)
	thread_group_vec threads = thread_groups_find(report->view, report->measure.column,
						      report->settings.split_threads);
	if (threads.len == 0)
		vec_push(&threads, {0});

	struct json_writer *json = &writer.json;
	json_write_open(json, '{');
	json_write_text(json_write_key(json, "$schema"),
			SPAN("https://www.speedscope.app/file-format-schema.json"));
	json_write_text(json_write_key(json, "exporter"), SPAN("stacktop@" STACKTOP_VERSION));
	json_write_text(json_write_key(json, "name"),
			path_base(profile_text(report->view, report->view->source_name)));
	json_write_open(json_write_key(json, "profiles"), '[');
	vec_for_each (thread, &threads)
		write_thread(&writer, thread);
	json_write_close(json, ']');
	write_frames(&writer);
	json_write_close(json, '}');
	buffer_add_char(out, '\n');
	return NULL;
}

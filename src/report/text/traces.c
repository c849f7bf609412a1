#include "report/text/traces.h"

#include "base/cpu.h"
#include "base/utf8.h"
#include "report/legend.h"
#include "report/text/label_text.h"

enum { KEY_COLUMNS = 10 };

static const char rule[] = "-----------+-------------------------------------------------------\n";

static void add_label_group(struct report *report, struct buffer *out, struct label_list group)
{
	const struct profile *view = report->view;
	str_id key = group.items->key;
	struct span unit = profile_text(view, label_units_get(&report->label_units, key));
	utf8_add_right_aligned(out, profile_text(view, key), KEY_COLUMNS);
	buffer_add_string(out, ": ");
	vec_for_each (label, &group) {
		buffer_add_char(out, ' ');
		if (label->text)
			buffer_add(out, profile_text(view, label->text));
		else
			scale_add_label(out, scale_automatic(unit), label->number);
	}
	buffer_add_char(out, '\n');
}

#define INDENTATION "             "

// Lines are copied in whole blocks: a copy of the true length would often be mispredicted.
enum { BLOCK_BYTES = 128 };

// Each frame's line is made once, with the indentation of the next.
struct frame_lines {
	struct node_table *nodes;
	struct frame_line {
		size_t start, len;
	} * by_step;
	struct buffer text;
};

static void frame_lines_deinit(struct frame_lines *lines)
{
	free(lines->by_step);
	buffer_deinit(&lines->text);
}

static void make_line(struct frame_lines *lines, path_step step)
{
	size_t start = lines->text.len;
	buffer_add(&lines->text, node_table_name(lines->nodes, step_node(step)));
	buffer_add_string(&lines->text,
			  step_is_inlined(step) ? " (inline)\n" INDENTATION : "\n" INDENTATION);
	lines->by_step[step] = (struct frame_line){start, lines->text.len - start};
	buffer_reserve(&lines->text, BLOCK_BYTES);
}

typedef char quarter_block __attribute__((vector_size(BLOCK_BYTES / 4), aligned(1), may_alias));

static ALWAYS_INLINE void copy_lines(char *end, const struct frame_lines *lines, path_vec path)
{
	const char *text = lines->text.data;
	const struct frame_line *by_step = lines->by_step;
	for (size_t i = path.len; i--;) {
		struct frame_line line = by_step[path.items[i]];
		const quarter_block *from = (const void *)(text + line.start);
		for (quarter_block *to = (void *)end; (char *)to < end + line.len;
		     to += 4, from += 4)
			to[0] = from[0], to[1] = from[1], to[2] = from[2], to[3] = from[3];
		end += line.len;
	}
}

FOR_AVX2 static void copy_lines_avx2(char *end, const struct frame_lines *lines, path_vec path)
{
	copy_lines(end, lines, path);
}

static void add_frames(struct buffer *out, struct frame_lines *lines, const path_vec *path)
{
	size_t size = 0;
	vec_for_each (step, path) {
		if (UNLIKELY(!lines->by_step[*step].len))
			make_line(lines, *step);
		size += lines->by_step[*step].len;
	}
	buffer_add_string(out, "   ");
	char *end = buffer_reserve(out, size + BLOCK_BYTES);
	if (cpu_level() >= CPU_AVX2)
		copy_lines_avx2(end, lines, *path);
	else
		copy_lines(end, lines, *path);
	out->len += size - strlen(INDENTATION);
}

struct error *traces_write(struct report *report, struct buffer *out)
{
	struct profile *view = report->view;
	struct node_detail detail = report_node_detail(report);
	detail.trims_paths = false; // pprof: only graphs heed -trim_path.
	CLEANUP(node_table_deinit) struct node_table nodes;
	node_table_init(&nodes, view, &detail);

	CLEANUP(buffer_deinit) struct buffer legend = {0};
	legend_add_profile(report, &legend);
	buffer_add(out, legend.len ? buffer_span(&legend) : SPAN("\n"));

	CLEANUP(label_texts_deinit)
	struct label_texts labels = {report, add_label_group, "", "", ""};
	CLEANUP(frame_lines_deinit)
	struct frame_lines lines = {
		&nodes, NEW_ARRAY(struct frame_line, step_to((uint32_t)nodes.nodes.len, false))};
	CLEANUP(vec_deinit) path_vec path = {0};
	for (size_t i = 0; i < view->samples.len; i++) {
		const struct sample *sample = &view->samples.items[i];
		if (sample->depth == 0)
			continue;
		buffer_add_string(out, rule);
		buffer_add(out, label_texts_get(&labels, sample->label_set));
		report_add_value_column(report, out,
					weight_value(measure_sample(report->measure, view, i)));
		node_table_path(&nodes, sample, &path);
		add_frames(out, &lines, &path);
	}
	buffer_add_string(out, rule);
	return NULL;
}

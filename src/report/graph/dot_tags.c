#include "report/graph/dot_tags.h"

#include <math.h>

#include "codec/dot.h"

typedef VEC(struct tag) tag_vec;

struct tag_drawer {
	struct report *report;
	struct buffer *out;
	struct strtab *strings;
	struct tag_list all;
	bool shows_flat;
	bool has_drawn;
};

static str_id name_of(const struct tag *tag)
{
	return tag->size ? tag->size : tag->labels;
}

static int compare_tags(const void *left, const void *right, void *context)
{
	const struct tag_drawer *drawer = context;
	const struct tag *a = left, *b = right;
	int order = drawer->shows_flat ? 0 : COMPARE(magnitude(b->cum.sum), magnitude(a->cum.sum));
	if (order == 0)
		order = COMPARE(magnitude(b->flat.sum), magnitude(a->flat.sum));
	return order ? order : strtab_compare(drawer->strings, name_of(a), name_of(b));
}

static void draw(struct tag_drawer *drawer, const char *from, const char *box,
		 const struct tag *tag, int64_t value, const char *style)
{
	CLEANUP(buffer_deinit) struct buffer escaped = {0};
	dot_add_escaped(&escaped, report_value(drawer->report, value));
	const char *amount = buffer_string(&escaped);

	buffer_printf(drawer->out, "%s [label = \"", box);
	if (tag->size)
		dot_add_escaped(drawer->out, strtab_text(drawer->strings, tag->size));
	else
		buffer_add(drawer->out, strtab_text(drawer->strings, tag->labels));
	buffer_printf(drawer->out, "\" id=\"%s\" fontsize=8 shape=box3d tooltip=\"%s\"]\n", box,
		      amount);
	buffer_printf(drawer->out,
		      "%s -> %s [label=\" %s\" weight=100 tooltip=\"%s\" labeltooltip=\"%s\"%s]\n",
		      from, box, amount, amount, amount, style);
	drawer->has_drawn = true;
}

// Each lighter size joins the nearest of the heaviest few, which become ranges.
static void join_into_ranges(struct tag_drawer *drawer, tag_vec *sizes)
{
	struct {
		int64_t low, high;
		bool is_range;
	} ranges[MAX_DRAWN_TAGS];
	struct tag *heavy = sizes->items;
	for (size_t i = 0; i < MAX_DRAWN_TAGS; i++)
		ranges[i] = (__typeof__(*ranges)){heavy[i].bytes, heavy[i].bytes, false};

	for (const struct tag *size = heavy + MAX_DRAWN_TAGS; size <= &vec_last(sizes); size++) {
		size_t nearest = 0;
		for (size_t i = 1; i < MAX_DRAWN_TAGS; i++)
			if (fabs((double)heavy[i].bytes - (double)size->bytes) <
			    fabs((double)heavy[nearest].bytes - (double)size->bytes))
				nearest = i;
		weight_add(&heavy[nearest].flat, size->flat);
		weight_add(&heavy[nearest].cum, size->cum);
		ranges[nearest].low = MIN(ranges[nearest].low, size->bytes);
		ranges[nearest].high = MAX(ranges[nearest].high, size->bytes);
		ranges[nearest].is_range = true;
	}

	struct report *report = drawer->report;
	str_id unit =
		label_units_get(&report->label_units, profile_intern(report->view, SPAN("bytes")));
	struct scale scale = scale_automatic(profile_text(report->view, unit));
	CLEANUP(buffer_deinit) struct buffer name = {0};
	for (size_t i = 0; i < MAX_DRAWN_TAGS; i++) {
		name.len = 0;
		scale_add_label(&name, scale, ranges[i].low);
		if (ranges[i].is_range) {
			buffer_add_string(&name, "..");
			scale_add_label(&name, scale, ranges[i].high);
		}
		heavy[i].size = strtab_intern(drawer->strings, buffer_span(&name));
		heavy[i].flat = (struct weight){weight_value(heavy[i].flat)};
		heavy[i].cum = (struct weight){weight_value(heavy[i].cum)};
	}
	sizes->len = MAX_DRAWN_TAGS;
	vec_sort(sizes, compare_tags, drawer);
}

static void draw_sizes(struct tag_drawer *drawer, const char *from, str_id labels)
{
	CLEANUP(vec_deinit) tag_vec sizes = {0};
	vec_for_each (tag, &drawer->all)
		if (tag->size && tag->labels == labels)
			vec_push(&sizes, *tag);
	vec_sort(&sizes, compare_tags, drawer);
	if (sizes.len > MAX_DRAWN_TAGS)
		join_into_ranges(drawer, &sizes);

	for (size_t i = 0; i < sizes.len; i++) {
		int64_t flat = weight_value(sizes.items[i].flat),
			cum = weight_value(sizes.items[i].cum);
		int64_t value = drawer->shows_flat ? flat : cum;
		AUTO_FREE char *box = memory_printf("N%s_%zu", from, i);
		if (value)
			draw(drawer, from, box, &sizes.items[i], value,
			     value == flat ? "" : " style=\"dotted\"");
	}
}

bool dot_tags_add(struct report *report, struct buffer *out, const struct graph_tags *tags,
		  uint32_t vertex, const char *box, bool is_inner)
{
	struct tag_drawer drawer = {report, out, tags->strings, graph_tags_of(tags, vertex),
				    is_inner};
	CLEANUP(vec_deinit) tag_vec labels = {0};
	vec_for_each (tag, &drawer.all)
		if (!tag->size)
			vec_push(&labels, *tag);
	vec_sort(&labels, compare_tags, &drawer);

	for (size_t i = 0; i < MIN(labels.len, MAX_DRAWN_TAGS); i++) {
		const struct tag *tag = &labels.items[i];
		int64_t value = weight_value(is_inner ? tag->flat : tag->cum);
		if (value == 0)
			continue;
		AUTO_FREE char *tag_box = memory_printf("%s_%zu", box, i);
		draw(&drawer, box, tag_box, tag, value, "");
		draw_sizes(&drawer, tag_box, tag->labels);
	}
	draw_sizes(&drawer, box, 0);
	return drawer.has_drawn;
}

#include "report/export/folded.h"

// The stacks are kept as numbers, since their text can be a hundred times the size of the profile.
struct folded_stack {
	size_t first;
	uint32_t depth;
	struct weight weight;
};

struct folder {
	struct report *report;
	struct node_table nodes;
	str_id *names; // By node, in the view; NO_INDEX until needed.
	index_vec frames;
	VEC(struct folded_stack) stacks;
	struct hash_index index;
	struct buffer left, right;
};

static void folder_deinit(struct folder *folder)
{
	node_table_deinit(&folder->nodes);
	free(folder->names);
	vec_deinit(&folder->frames);
	vec_deinit(&folder->stacks);
	hash_index_deinit(&folder->index);
	buffer_deinit(&folder->left);
	buffer_deinit(&folder->right);
}

static str_id safe_name(struct folder *folder, uint32_t node)
{
	if (folder->names[node] == NO_INDEX) {
		struct span name = node_table_name(&folder->nodes, node);
		folder->left.len = 0;
		for (size_t i = 0; i < name.len; i++) {
			char c = name.data[i];
			buffer_add_char(&folder->left, c == ';'			? ':'
						       : c == '\n' || c == '\r' ? ' '
										: c);
		}
		folder->names[node] =
			profile_intern(folder->report->view, buffer_span(&folder->left));
	}
	return folder->names[node];
}

static void add_stack(struct folder *folder, path_vec *path, struct weight weight)
{
	vec_for_each (step, path)
		*step = safe_name(folder, step_node(*step));
	size_t bytes = path->len * sizeof(*path->items);
	struct hash_probe probe = hash_index_probe(&folder->index, hash_bytes(path->items, bytes));
	for (uint32_t i; hash_index_next(&folder->index, &probe, &i);) {
		struct folded_stack *known = &folder->stacks.items[i];
		if (known->depth == path->len &&
		    memcmp(folder->frames.items + known->first, path->items, bytes) == 0) {
			weight_add(&known->weight, weight);
			return;
		}
	}
	hash_index_insert(&folder->index, &probe, (uint32_t)folder->stacks.len);
	vec_push(&folder->stacks, {folder->frames.len, (uint32_t)path->len, weight});
	vec_append(&folder->frames, path->items, path->len);
}

static struct span frame_name(const struct folder *folder, const struct folded_stack *stack,
			      size_t i)
{
	return profile_text(folder->report->view, folder->frames.items[stack->first + i]);
}

static int64_t count_of(const struct folder *folder, const struct folded_stack *stack)
{
	return report_divide(folder->report, weight_value(stack->weight));
}

static void add_line(const struct folder *folder, struct buffer *out,
		     const struct folded_stack *stack, size_t from)
{
	for (size_t i = from; i < stack->depth; i++) {
		buffer_add(out, frame_name(folder, stack, i));
		buffer_add_char(out, i + 1 < stack->depth ? ';' : ' ');
	}
	int64_t count = count_of(folder, stack);
	if (span_is(folder->report->sample_unit, MICROCOUNT_UNIT))
		buffer_printf(out, "%.18Lg", (long double)count / MICROCOUNTS);
	else
		buffer_add_i64(out, count);
}

// The bytewise order of the lines, which are only spelled out if one name starts with the other.
static int compare_stacks(const void *left, const void *right, void *context)
{
	struct folder *folder = context;
	const struct folded_stack *a = left, *b = right;
	const uint32_t *frames = folder->frames.items;
	size_t at = 0;
	while (at + 1 < MIN(a->depth, b->depth) && frames[a->first + at] == frames[b->first + at])
		at++;
	struct span first = frame_name(folder, a, at), second = frame_name(folder, b, at);
	int order = memcmp(first.data, second.data, MIN(first.len, second.len));
	if (order)
		return order;
	folder->left.len = folder->right.len = 0;
	add_line(folder, &folder->left, a, at);
	add_line(folder, &folder->right, b, at);
	return span_compare(buffer_span(&folder->left), buffer_span(&folder->right));
}

struct error *folded_write(struct report *report, struct buffer *out)
{
	struct profile *view = report->view;
	struct node_detail detail = report_node_detail(report);
	CLEANUP(folder_deinit) struct folder folder = {.report = report};
	node_table_init(&folder.nodes, view, &detail);
	folder.names = memory_no_indexes(folder.nodes.nodes.len);

	CLEANUP(vec_deinit) path_vec path = {0};
	for (size_t i = 0; i < view->samples.len; i++) {
		node_table_path(&folder.nodes, &view->samples.items[i], &path);
		if (path.len)
			add_stack(&folder, &path, measure_sample(report->measure, view, i));
	}
	vec_sort(&folder.stacks, compare_stacks, &folder);
	vec_for_each (stack, &folder.stacks) {
		int64_t count = count_of(&folder, stack);
		if (count == 0 || (count < 0 && report->settings.drop_negative))
			continue;
		add_line(&folder, out, stack, 0);
		buffer_add_char(out, '\n');
	}
	return NULL;
}

#include "report/text/label_text.h"

void label_texts_deinit(struct label_texts *texts)
{
	free(texts->by_set);
	arena_deinit(&texts->bytes);
}

static int compare_spans(const void *left, const void *right, UNUSED void *context)
{
	return span_compare(*(const struct span *)left, *(const struct span *)right);
}

static void add_kind(struct label_texts *texts, struct buffer *out, struct label_list rest,
		     bool is_text)
{
	CLEANUP(vec_deinit) VEC(struct span) groups = {0};
	CLEANUP(buffer_deinit) struct buffer text = {0};
	for (struct label_list group; labels_next_group(&rest, &group);) {
		if ((group.items->text != 0) != is_text)
			continue;
		text.len = 0;
		texts->add_group(texts->report, &text, group);
		vec_push(&groups, arena_copy(&texts->bytes, buffer_span(&text)));
	}
	vec_sort(&groups, compare_spans, NULL);
	vec_for_each (group, &groups) {
		buffer_add_string(out, group == groups.items ? texts->opening : texts->separator);
		buffer_add(out, *group);
	}
	if (groups.len)
		buffer_add_string(out, texts->closing);
}

struct span label_texts_get(struct label_texts *texts, uint32_t label_set)
{
	const struct profile *view = texts->report->view;
	if (!texts->by_set)
		texts->by_set = NEW_ARRAY(struct span, view->label_sets.len);
	if (!texts->by_set[label_set].data) {
		CLEANUP(buffer_deinit) struct buffer text = {0};
		add_kind(texts, &text, labels_of(view, label_set), true);
		add_kind(texts, &text, labels_of(view, label_set), false);
		texts->by_set[label_set] = arena_copy(&texts->bytes, buffer_span(&text));
	}
	return texts->by_set[label_set];
}

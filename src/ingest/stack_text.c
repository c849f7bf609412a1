#include "ingest/stack_text.h"

#include "model/builder.h"

static struct error *take_count(struct span *line, int64_t *count_out)
{
	size_t start = line->len;
	while (start && !char_is_space(line->data[start - 1]))
		start--;
	if (!span_to_i64(span_skip(*line, start), count_out) || *count_out < 0)
		return error_new("expected a whole count after the stack, as in \"main;work 12\"");
	*line = span_trim_right(span_head(*line, start));
	return NULL;
}

static struct error *add_stack(struct builder *builder, struct span names, int64_t value,
			       index_vec *stack)
{
	stack->len = 0;
	while (names.len) {
		size_t cut = span_find_last_char(names, ';');
		struct span leaf = span_skip(names, cut + 1);
		if (leaf.len)
			vec_push(stack, builder_named_frame(builder, leaf, SPAN(""), 0));
		names.len = cut == NOT_FOUND ? 0 : cut;
	}
	return builder_add(builder, stack->items, stack->len, 0, &value);
}

struct error *stack_text_read(struct span text, bool has_counts, int64_t factor,
			      struct profile *profile)
{
	if (span_find_char(text, '\0') != NOT_FOUND)
		return error_new("expected stacks as text; is format= missing?");
	span_strip_prefix(&text, "\xef\xbb\xbf");
	CLEANUP(builder_deinit) struct builder builder = {profile};
	CLEANUP(vec_deinit) index_vec stack = {0};
	struct span line;
	for (size_t number = 1; span_next_line(&text, &line); number++) {
		line = span_trim(line);
		if (line.len == 0)
			continue;
		int64_t value = 1;
		struct error *err = has_counts ? take_count(&line, &value) : NULL;
		if (!err && __builtin_mul_overflow(value, factor, &value))
			err = error_new("a value overflows 64 bits");
		err = err ? err : add_stack(&builder, line, value, &stack);
		TRY(error_wrap(err, "line %zu", number));
	}
	return NULL;
}

#include "format/counted/counted.h"

#include "format/dump/native/native_frames.h"

static bool is_number(struct span text)
{
	unsigned base = span_strip_prefix(&text, "0x") ? 16 : 10;
	return span_to_u64(text, base, &(uint64_t){0});
}

struct span counted_name(struct span symbol)
{
	size_t plus = span_find_last_char(symbol, '+');
	if (plus != NOT_FOUND && is_number(span_skip(symbol, plus + 1)))
		symbol.len = plus;
	return is_number(symbol) ? SPAN("") : symbol;
}

void counted_add_frame(struct dump *dump, struct span symbol, struct span library)
{
	native_frames_add(dump,
			  (struct native_frame){.name = counted_name(symbol), .library = library});
}

bool counted_parse_count(struct span line, int64_t *count_out)
{
	return line.len && char_is_digit(line.data[0]) && span_to_i64(line, count_out);
}

bool counted_is_cut(const struct dump *dump, int64_t count, int64_t count_before)
{
	return lines_at_open_end(&dump->lines) && count < count_before;
}

void counted_put_kernel_first(struct dump *dump, size_t depth)
{
	dump_reverse_frames(dump, 0, depth);
	dump_reverse_frames(dump, depth, dump->stack.len);
	dump_reverse_frames(dump, 0, dump->stack.len);
}

struct error *counted_close(struct dump *dump, const int64_t *values)
{
	if (!dump->stack.len)
		counted_add_frame(dump, SPAN(""), SPAN(""));
	skipped_lines_stack_goes_on(&dump->skipped);
	return lines_blame(&dump->lines, dump_close_with(dump, values));
}

struct error *counted_finish(struct dump *dump, struct diag *diag)
{
	if (dump->is_open)
		dump_cut_off(dump);
	native_frames_mark_printed(dump->builder.profile);
	return dump_finish(dump, diag);
}

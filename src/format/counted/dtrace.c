// DTrace's aggregations by stack, here @[execname, stack(), ustack()] = count():
//
//	  shop
//	              genunix`read+0x2a7
//	              unix`sys_syscall+0x17a
//
//	              libc.so.1`__read+0xa
//	              shop`main+0x26
//	                3
#include "format/counted/counted.h"

struct dtrace {
	struct dump dump;
	struct span key;   // The line before the stack, if it is one word.
	size_t user_depth; // Of the frames before the kernel's first.
	bool has_kernel, has_library;
	int64_t count_before;
};

static void dtrace_deinit(struct dtrace *dtrace)
{
	dump_deinit(&dtrace->dump);
}

// "MODULE`NAME[+0xOFFSET]", or an address alone.
static bool parse_frame(struct span line, struct span *module_out, struct span *symbol_out)
{
	if (span_cut(line, "`", module_out, symbol_out))
		return module_out->len && symbol_out->len && !span_contains(*symbol_out, "`");
	*module_out = *symbol_out = SPAN("");
	return token_take_address(&line, &(uint64_t){0}) && !line.len;
}

static bool is_frame(struct span line)
{
	return parse_frame(line, &(struct span){0}, &(struct span){0});
}

static bool is_heading(struct span line)
{
	struct span module, symbol;
	return parse_frame(line, &module, &symbol) && !span_contains(module, " ") &&
	       span_contains(symbol, "+0x");
}

static bool has_count(struct span text)
{
	struct lines lines = {text};
	lines_seek(&lines, is_heading);
	while (lines_next(&lines))
		if (counted_parse_count(span_trim(lines.line), &(int64_t){0}))
			return true;
	return false;
}

static void open_stack(struct dtrace *dtrace)
{
	if (dtrace->dump.is_open)
		return;
	dump_open(&dtrace->dump, SPAN(""));
	dump_label(&dtrace->dump, "key", dtrace->key);
	dtrace->key = SPAN("");
	dtrace->user_depth = 0;
	dtrace->has_kernel = dtrace->has_library = false;
}

static bool is_kernel(struct span module)
{
	return token_is_among(module, "unix genunix kernel mach_kernel vmlinux") ||
	       span_starts_with(module, "kernel.");
}

// A blank line comes before each stack of a key, so `part_start` is where the current one began.
static void read_frame(struct dtrace *dtrace, struct span module, struct span symbol,
		       size_t part_start)
{
	open_stack(dtrace);
	if (!dtrace->has_kernel && is_kernel(module)) {
		dtrace->has_kernel = true;
		// Logs drop blank lines, but no kernel calls a shared library.
		dtrace->user_depth =
			part_start || !dtrace->has_library ? part_start : dtrace->dump.stack.len;
	}
	dtrace->has_library |= span_contains(module, ".so") || span_ends_with(module, ".dylib");
	counted_add_frame(&dtrace->dump, symbol, module);
}

static struct error *read_count(struct dtrace *dtrace, int64_t count)
{
	struct dump *dump = &dtrace->dump;
	if (counted_is_cut(dump, count, dtrace->count_before)) {
		dump_cut_off(dump);
		return NULL;
	}
	open_stack(dtrace); // stack() is empty while user code runs.
	counted_put_kernel_first(dump, dtrace->user_depth);
	dtrace->count_before = count;
	return counted_close(dump, &count);
}

static bool frame_follows(struct lines ahead)
{
	return lines_next(&ahead) && is_frame(span_trim(ahead.line));
}

static struct error *read_dtrace(struct span text, struct profile *profile, struct diag *diag)
{
	profile_add_sample_type(profile, "samples", "count");
	CLEANUP(dtrace_deinit)
	struct dtrace dtrace = {{text, .lines = {text}, .builder = {profile}}};
	struct dump *dump = &dtrace.dump;
	size_t part_start = 0;
	while (lines_next(&dump->lines)) {
		struct span line = span_trim(dump->lines.line), module, symbol;
		int64_t count;
		// A number above the frames is a key, such as a pid.
		if (counted_parse_count(line, &count) &&
		    (dump->is_open || !frame_follows(dump->lines))) {
			TRY(read_count(&dtrace, count));
			part_start = 0;
		} else if (parse_frame(line, &module, &symbol)) {
			read_frame(&dtrace, module, symbol, part_start);
		} else if (!line.len || span_is(line, "-") || span_is(line, "--")) {
			part_start = dump->stack.len;
			dtrace.key = SPAN("");
		} else if (dump->is_open &&
			   (!span_contains(line, " ") || span_starts_with(line, "<<") ||
			    span_contains(line, " at "))) {
			dump_final_frame(dump, line, SPAN(""),
					 0); // From a helper, as for Java or Node.
		} else if (dump->is_open) {
			dump_foreign_line(dump);
		} else {
			dtrace.key =
				span_contains(line, " ") || line_is_fence(line) ? SPAN("") : line;
		}
	}
	return counted_finish(dump, diag);
}

const struct reader dtrace_reader = {
	.name = "DTrace output",
	.recognizes = has_count,
	.read = read_dtrace,
	.heading = {{"`"}, is_heading},
};

#include "format/dump/java/java_frames.h"

#include "base/path.h"
#include "object/demangle/java_name.h"

void java_frames_close_thread(struct dump *dump)
{
	java_frames_mark_depth_limit(dump);
	if (dump->is_open && !dump->stack.len) {
		dump->frameless++;
		dump_discard(dump);
	}
	dump_close(dump);
}

static bool is_place(struct span place)
{
	return span_ends_with(place, "Native Method") || span_ends_with(place, "Native method") ||
	       span_ends_with(place, "Unknown Source") || span_ends_with(place, ".java:-1") ||
	       span_ends_with(place, ".java:-2") || span_is(place, "<generated>") ||
	       span_is(place, "SourceFile") || span_ends_with(place, ".kt") ||
	       span_ends_with(place, ".scala") || span_ends_with(place, ".java") ||
	       token_strip_line_number(&place, &(int64_t){0});
}

// Kotlin, Groovy and Scala allow blanks and brackets in a method's name. Prose has blanks too, but
// neither starts with a class nor has a place.
static bool split_call(struct span call, struct span *name_out, struct span *place_out)
{
	struct span rest = call, before, remark;
	if (!span_cut(call, "(", name_out, &rest) || !span_cut(rest, ")", place_out, &remark))
		return false;
	size_t blank = span_find_char(*name_out, ' ');
	if (blank == NOT_FOUND)
		return name_out->len > 0;
	if (!span_contains(span_head(call, blank), "."))
		return false;
	// Google Play puts one before the bracket.
	if (blank + 1 == name_out->len && !span_contains(remark, "(")) {
		name_out->len--;
		return true;
	}
	for (rest = call; span_cut(rest, "(", &before, &rest);) {
		*name_out = span_trim(span_head(call, call.len - rest.len - 1));
		if (span_cut(rest, ")", place_out, &remark) && is_place(*place_out))
			return true;
	}
	return false;
}

// Only the name is sure to be there.
bool java_frames_add(struct dump *dump, struct span call)
{
	struct span name, place;
	if (!split_call(call, &name, &place))
		return false;
	place = span_skip(place, span_find_last_char(place, '/') + 1);
	place = span_head(place, span_find_char(place, '(')); // OpenJ9's "(Compiled Code)".
	int64_t number = 0;
	if (!token_strip_line_number(&place, &number))
		place = span_head(place, span_find(place, SPAN(":-"))); // No line is known.
	// Most names are plain, and need no copy.
	if (span_find_char(name, '/') != NOT_FOUND || span_find_char(name, '$') != NOT_FOUND) {
		dump->name.len = 0;
		// OpenJ9 has slashes where others have dots.
		struct span class_name, method;
		if (span_cut(name, ".", &class_name, &method) && !span_contains(method, ".") &&
		    !span_contains(class_name, "//") && !span_contains(class_name, "@"))
			java_name_add(&dump->name, class_name, method);
		else
			java_name_add_printed(&dump->name, name);
		name = buffer_span(&dump->name);
	}
	dump_final_frame(dump, name, span_contains(place, ".") ? place : SPAN(""), number);
	return true;
}

bool java_frames_is_call(struct span text)
{
	struct span name, place;
	if (!split_call(text, &name, &place) || !span_contains(name, ".") ||
	    span_contains(name, " ") || span_contains(name, "\"") || !is_place(place))
		return false;
	// Logging libraries add the jar: "~[shop.jar:1.0]".
	struct span remark = span_skip(text, (size_t)(place.data - text.data) + place.len + 1);
	return !remark.len || token_take(&remark, "[") || token_take(&remark, "~[");
}

bool java_frames_names_throwable(struct span line)
{
	if (span_contains(line, "Exception in thread ") || span_starts_with(line, "Caused by: ") ||
	    span_starts_with(line, "Suppressed: "))
		return true;
	struct span word;
	for (bool is_first = true; span_next_word(&line, &word); is_first = false) {
		bool ends_name = span_strip_suffix(&word, ":") || !line.len;
		struct span simple = span_skip(word, span_find_last_char(word, '.') + 1);
		if (ends_name && simple.len && simple.len < word.len && simple.data[0] >= 'A' &&
		    simple.data[0] <= 'Z' &&
		    (is_first || span_ends_with(word, "Exception") ||
		     span_ends_with(word, "Error") || span_ends_with(word, "Throwable")))
			return true;
	}
	return false;
}

// Whether the frames after the foreign lines that have just gone by are another stack's.
static bool starts_other_stack(const struct dump *dump)
{
	if (span_is(last_stack_root(dump->builder.profile, &dump->stack), "java.lang.Thread.run"))
		return true;
	const char *first = dump->skipped.doubtful.first.data;
	if (first < dump->text.data || first > dump->lines.line.data)
		return false;
	struct span foreign = {.data = first, .len = (size_t)(dump->lines.line.data - first)};
	for (struct span line; span_next_line(&foreign, &line);)
		if (java_frames_names_throwable(span_trim(line)))
			return true;
	return false;
}

bool java_frames_has_odd_root(const struct dump *dump)
{
	struct span root = last_stack_root(dump->builder.profile, &dump->stack);
	return java_frames_judge_root(root, SPAN("")) == LAST_STACK_CUT;
}

void java_frames_read(struct dump *dump, struct span call)
{
	if (dump->skipped.doubtful.count && starts_other_stack(dump)) {
		if (!dump->stack.len)
			dump_discard(dump);
		else if (java_frames_has_odd_root(dump))
			dump_mark_incomplete(dump);
		dump_close(dump);
	}
	if (java_frames_add(dump, call))
		return;
	if (dump->is_open && !span_contains(span_head(call, span_find_char(call, '(')), " "))
		dump_broken_frame(dump);
	else
		dump_foreign_line(dump);
}

// - shop.Cart.add(int) @bci=6, line=4 (Interpreted frame)
static bool is_jhsdb_frame(struct span line)
{
	return span_strip_prefix(&line, "- ") && span_contains(line, ") @bci=") &&
	       span_find_char(line, '(') < span_find_char(line, ' ');
}

static void read_jhsdb_frame(struct dump *dump, struct span line)
{
	struct span name = span_trim(span_skip(span_head(line, span_find_char(line, '(')), 1));
	int64_t number = 0;
	if (span_cut(line, ", line=", &(struct span){0}, &line))
		span_to_i64(token_take_digits(&line), &number);
	dump->name.len = 0;
	java_name_add_printed(&dump->name, name);
	dump_final_frame(dump, buffer_span(&dump->name), SPAN(""), number);
}

// native: #00 pc 000a1c88  /system/lib64/libc.so (offset 1000) (ioctl+8) (BuildId: 9875)
static bool read_android_frame(struct dump *dump, struct span line)
{
	struct span address, library, name;
	token_take(&line, "native:");
	if (!token_take(&line, "#") || !token_take_digits(&line).len || !token_take(&line, "pc ") ||
	    !span_next_word(&line, &address))
		return false;
	if (!span_next_word(&line, &library))
		library = SPAN("unknown");
	token_take(&line, "(deleted)");
	if (token_take(&line, "(offset "))
		line = span_skip(line, span_find_char(line, ')') + 1);
	name = span_trim(span_head(line, span_find(line, SPAN("(BuildId: "))));
	if (span_strip_prefix(&name, "(") && span_strip_suffix(&name, ")") && name.len &&
	    name.data[0] != '?') {
		if (char_is_digit(name.data[name.len - 1]))
			name = span_head(name, span_find_last_char(name, '+'));
	} else {
		dump->name.len = 0;
		buffer_printf(&dump->name, "[%.*s]", SPAN_ARG(path_base(library)));
		name = buffer_span(&dump->name);
	}
	dump_frame(dump, name, SPAN(""), 0);
	return true;
}

bool java_frames_is_frame(struct span line)
{
	if (is_jhsdb_frame(line))
		return true;
	token_take(&line, "at ");
	return java_frames_is_call(span_trim_left(line));
}

// Among such frames, any place will do.
static bool goes_on_without_at(const struct dump *dump, struct span line)
{
	return dump->is_open && !span_contains(line, " ") && span_ends_with(line, ")") &&
	       span_find_char(line, '.') < span_find_char(line, '(');
}

bool java_frames_read_line(struct dump *dump, struct span line)
{
	if (span_strip_prefix(&line, "at ") || java_frames_is_call(line) ||
	    goes_on_without_at(dump, line))
		java_frames_read(dump, span_trim_left(line));
	else if (is_jhsdb_frame(line))
		read_jhsdb_frame(dump, line);
	else
		return read_android_frame(dump, line);
	return true;
}

bool java_frames_is_ellipsis(struct span line)
{
	span_strip_prefix(&line, "(");
	return span_starts_with(line, "...") || span_starts_with(line, "…");
}

void java_frames_mark_depth_limit(struct dump *dump)
{
	// The VM's own calls count against the limit too, and are not printed.
	enum { LIMIT = 1024, NEAR_LIMIT = LIMIT / 2 };
	if (dump->stack.len < NEAR_LIMIT)
		return;
	struct span root = last_stack_root(dump->builder.profile, &dump->stack);
	if (java_frames_has_odd_root(dump) ||
	    (dump->stack.len == LIMIT && !span_is(root, "java.lang.Thread.run")))
		dump_mark_incomplete(dump);
}

bool java_frames_is_stump(const struct dump *dump, struct span line)
{
	if (!dump->is_open || !lines_at_open_end(&dump->lines))
		return false;
	return span_is(line, "a") || span_is(line, "at") ||
	       (span_starts_with(line, "-") && !span_starts_with(line, "--") &&
		!span_contains(line, " by ") && !span_ends_with(line, ")") &&
		!span_contains(line, "@"));
}

enum last_stack java_frames_judge_root(struct span name, UNUSED struct span file)
{
	struct span method = span_skip(name, span_find_last_char(name, '.') + 1);
	return token_is_among(method, "run enter main <clinit> premain agentmain shutdown")
		       ? LAST_STACK_UNKNOWN
		       : LAST_STACK_CUT;
}

#include "format/perf/script_lines.h"

#include "base/clock.h"
#include "format/perf/tally.h"
#include "format/text/lines.h"

// With the blank before it, perf pads a period to this width, an id to less, an address to more.
enum { PERIOD_WIDTH = 11, ADDRESS_WIDTH = 16 };

static bool parse_time(struct span word, uint64_t *nanos_out)
{
	uint64_t seconds;
	if (!span_strip_suffix(&word, ":") || !span_take_u64(&word, 10, &seconds) ||
	    !span_strip_prefix(&word, "."))
		return false;
	struct span digits = token_take_while(&word, char_is_digit);
	*nanos_out = seconds * NANOS_PER_SECOND;
	for (uint64_t i = 0, worth = NANOS_PER_SECOND / 10; i < digits.len; i++, worth /= 10)
		*nanos_out += worth * (uint64_t)(digits.data[i] - '0');
	return digits.len && !word.len;
}

// Splits off the last word, and the white space before it.
static struct span strip_last_word(struct span *text)
{
	size_t start = text->len;
	while (start && !char_is_space(text->data[start - 1]))
		start--;
	struct span word = span_skip(*text, start);
	*text = span_trim_right(span_head(*text, start));
	return word;
}

static bool parse_id(struct span text, int32_t *id_out)
{
	int64_t id;
	if (!span_to_i64(text, &id) || id < PERF_NO_ID || id > INT32_MAX)
		return false;
	*id_out = (int32_t)id;
	return true;
}

static bool parse_ids(struct span word, struct script_heading *heading)
{
	size_t slash = span_find_char(word, '/');
	if (slash == NOT_FOUND)
		return parse_id(word, &heading->tid);
	int32_t tid;
	if (!parse_id(span_skip(word, slash + 1), &tid) ||
	    !parse_id(span_head(word, slash), &heading->pid))
		return false;
	heading->tid = tid;
	return true;
}

static bool is_cpu(struct span word)
{
	int32_t cpu;
	return span_strip_prefix(&word, "[") && span_strip_suffix(&word, "]") &&
	       parse_id(word, &cpu);
}

static bool is_mode_letter(char c)
{
	return c && strchr("KUHGgMESp", c);
}

// `-F +misc` puts letters for the processor's mode after the numbers.
static struct span strip_mode(struct span text)
{
	struct span before = text, letters = strip_last_word(&before);
	token_take_while(&letters, is_mode_letter);
	bool follows_number = span_ends_with(before, "]") ||
			      (before.len && char_is_digit(before.data[before.len - 1]));
	return !letters.len && follows_number ? before : text;
}

// "THREAD PID/TID [CPU]", read from the right since a name may hold anything.
// Says whether there was more than a name.
static bool parse_thread(struct span text, struct script_heading *heading)
{
	struct span whole = span_trim(text), before = text = strip_mode(whole);
	if (is_cpu(strip_last_word(&before)))
		text = before;
	before = text;
	heading->thread = parse_ids(strip_last_word(&before), heading) ? before : text;
	return heading->thread.len < whole.len;
}

// "PERIOD EVENT: REST"
static void parse_event(struct span text, struct script_heading *heading)
{
	struct span after = text, word;
	span_next_word(&after, &word);
	size_t width = text.len - after.len;
	uint64_t period;
	if (span_to_u64(word, 10, &period)) {
		struct span after_period = after;
		span_next_word(&after, &word);
		heading->has_period = span_ends_with(word, ":") || width < ADDRESS_WIDTH;
		if (heading->has_period) {
			heading->period = period;
			text = after_period;
		}
	}
	if (span_strip_suffix(&word, ":")) {
		heading->event = word;
		text = after;
	}
	heading->rest = span_trim(text);
}

// Without a time between them, only the padding tells a period from an id.
static struct span strip_period(struct span text, struct script_heading *heading)
{
	struct span before = text = span_trim_right(text);
	uint64_t period;
	if (!span_to_u64(strip_last_word(&before), 10, &period) ||
	    text.len - before.len + !before.len < PERIOD_WIDTH) // No blank starts a line.
		return text;
	struct span earlier = before;
	struct span word = strip_last_word(&earlier);
	if (before.len && text.len - before.len > PERIOD_WIDTH && !is_cpu(word) &&
	    !parse_ids(word, &(struct script_heading){0}))
		return text;
	heading->has_period = true;
	heading->period = period;
	return before;
}

bool script_parse_heading(struct span line, struct script_heading *heading_out)
{
	*heading_out = (struct script_heading){.pid = PERF_NO_ID, .tid = PERF_NO_ID, .period = 1};
	struct span event_on = {0};
	for (struct span rest = line, word; span_next_word(&rest, &word);) {
		if (!span_ends_with(word, ":"))
			continue;
		struct span before = span_head(line, (size_t)(word.data - line.data));
		if (parse_time(word, &heading_out->time)) {
			heading_out->has_time = true;
			parse_thread(before, heading_out);
			parse_event(rest, heading_out);
			return true;
		}
		if (!event_on.len)
			event_on = span_skip(line, before.len);
	}
	heading_out->time = 0;
	parse_event(event_on, heading_out);
	struct span thread = strip_period(span_head(line, line.len - event_on.len), heading_out);
	bool has_numbers = parse_thread(thread, heading_out) || heading_out->has_period;
	return has_numbers && heading_out->thread.len && heading_out->event.len;
}

static bool is_lower_hex(char c)
{
	return char_is_digit(c) || (c >= 'a' && c <= 'f');
}

bool script_parse_flat_sample(struct span line, struct script_heading *heading_out)
{
	size_t start = NOT_FOUND;
	for (struct span rest = line, word; rest.len;) {
		size_t at = line.len - rest.len;
		span_next_word(&rest, &word);
		// A blank ends the field before the address, and another starts the address.
		if (line.len - rest.len - at != ADDRESS_WIDTH + (at ? 2 : 1) ||
		    word.len > ADDRESS_WIDTH || !token_take_while(&word, is_lower_hex).len ||
		    word.len)
			continue;
		if (start != NOT_FOUND)
			return false; // With `-F +addr` there are two.
		start = at;
	}
	if (start == NOT_FOUND)
		return false;
	script_parse_heading(span_head(line, start), heading_out);
	bool has_details = heading_out->rest.len > 0;
	heading_out->rest = span_trim(span_skip(line, start));
	return !has_details;
}

// Takes " (FILE)" off the end. A path may hold parentheses, as in "(/tmp/app (deleted))".
static struct span strip_file(struct span *text)
{
	if (!span_ends_with(*text, ")"))
		return SPAN("");
	size_t depth = 0, open = text->len;
	do {
		open--;
		depth += (size_t)((text->data[open] == ')') - (text->data[open] == '('));
	} while (depth && open);
	if (depth || (open && !char_is_space(text->data[open - 1])))
		return SPAN("");
	struct span file = {text->data + open + 1, text->len - open - 2};
	*text = span_trim_right(span_head(*text, open));
	return file;
}

static void strip_offset(struct span *symbol)
{
	struct span name = *symbol;
	while (name.len && is_lower_hex(name.data[name.len - 1]))
		name.len--;
	if (name.len < symbol->len && span_strip_suffix(&name, "+0x"))
		*symbol = name;
}

bool script_parse_frame(struct span line, struct script_frame *frame_out)
{
	line = span_trim(line);
	struct span digits = token_take_while(&line, is_lower_hex);
	if (!span_to_u64(digits, 16, &frame_out->address) || (line.len && !token_take_space(&line)))
		return false;
	frame_out->file = strip_file(&line);
	strip_offset(&line);
	frame_out->symbol = line;
	return true;
}

bool script_parse_source(struct span line, struct span *file_out, int64_t *number_out)
{
	if (!token_take_space(&line))
		return false;
	line = span_trim_right(line);
	span_strip_suffix(&line, " (inlined)");
	*number_out = 0;
	*file_out = line;
	if (token_strip_line_number(file_out, number_out) || span_is(line, ":0") ||
	    span_ends_with(line, ":?"))
		return true;
	// Without a source, perf repeats the address: "libc.so.6[27249]" or "main+12".
	return span_find_char(line, ' ') == NOT_FOUND &&
	       (span_ends_with(line, "]") || span_contains(line, "+"));
}

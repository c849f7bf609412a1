#include "format/paste/log_prefix.h"

#include "format/paste/prefix.h"
#include "format/text/lines.h"

enum { SURVEY_BYTES = 16 * 1024 };

static bool is_in_key(char c)
{
	return char_is_alphanumeric(c) || c == '_' || c == '.';
}

static bool strip_key(struct span *word)
{
	struct span rest = *word;
	if (!token_take_while(&rest, is_in_key).len || !span_strip_prefix(&rest, "="))
		return false;
	*word = rest;
	return true;
}

static bool take_level(struct span *word)
{
	return token_is_among(token_take_while(word, char_is_letter),
			      "TRACE DEBUG INFO NOTICE WARN WARNING ERROR");
}

// A time of day, or seconds since the boot or since 1970.
static bool is_clock(struct span word)
{
	enum { EPOCH_DIGITS = 10, FRACTION_DIGITS = 3 };
	strip_key(&word);
	span_strip_prefix(&word, "[");
	span_strip_prefix(&word, "\"");
	bool has_time = prefix_has_time_of_day(word);
	struct span seconds = token_take_digits(&word);
	bool has_fraction =
		span_strip_prefix(&word, ".") && token_take_digits(&word).len >= FRACTION_DIGITS;
	return seconds.len && (has_time || ((!word.len || token_is_among(word, "] :")) &&
					    (has_fraction || seconds.len == EPOCH_DIGITS)));
}

// What may stand before the clock: "2025/03/04", "Tue Mar 4", klog's "I0304", dmesg's padded "[".
static bool is_date(struct span word)
{
	strip_key(&word);
	span_strip_prefix(&word, "[");
	return !word.len || char_is_digit(word.data[0]) ||
	       (word.len == 5 && strchr("IWEF", word.data[0]) && char_is_digit(word.data[1])) ||
	       token_is_among(word, "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec "
				    "Mon Tue Wed Thu Fri Sat Sun");
}

// Takes off the start of the line what only a logger writes there.
static bool take_sign(struct span *line)
{
	enum { MOST_DATE_WORDS = 4 };
	struct span word, second, rest = *line;
	if (!span_next_word(line, &word))
		return false;
	struct span level = span_skip(word, word.data[0] == '[');
	if ((take_level(&level) && token_is_among(level, "] :")) ||
	    token_is_among(word, "> >> >>> |") || span_starts_with(word, "[pod/") ||
	    span_starts_with(word, "level=") || span_starts_with(word, "lvl="))
		return true;
	// Docker Compose: "shop-1  | ".
	if (char_is_digit(word.data[word.len - 1]) && span_next_word(line, &second) &&
	    span_is(second, "|"))
		return true;
	*line = rest;
	for (size_t i = 0; i <= MOST_DATE_WORDS && span_next_word(line, &word); i++) {
		if (span_contains(word, ";"))
			break;
		if (is_clock(word))
			return true;
		if (!is_date(word))
			break;
	}
	return false;
}

bool log_prefix_starts(struct span line)
{
	return take_sign(&line);
}

// Container runtimes name the stream, and mark a full line with an F.
static bool is_loggers(struct span word)
{
	struct span level = word;
	return is_clock(word) || (take_level(&level) && !level.len) || span_ends_with(word, "]") ||
	       (span_ends_with(word, ":") && !span_ends_with(word, "):")) ||
	       token_is_among(word, "- > | F stdout stderr") || strip_key(&word);
}

// Whether most lines have the prefix, and the frames after their roots do not.
static bool is_shared(struct span pattern, struct span sample)
{
	long lines = 0, callees = 0;
	for (struct span line, root, rest; span_next_line(&sample, &line);) {
		if (span_trim(line).len)
			lines += prefix_match(pattern, line).is_whole ? 1 : -1;
		if (!span_cut(line, ";", &root, &rest))
			continue;
		struct span callee = span_head(rest, span_find_char(rest, ';'));
		struct prefix_match match = prefix_match(pattern, callee);
		callees += match.is_whole && match.len < callee.len ? 1 : -1;
	}
	return lines > 0 && callees <= 0;
}

// After its sign, the prefix goes on while its words are a logger's. One between two of them may be
// a host's name.
static size_t logger_len(struct span line, struct span sample)
{
	struct span rest = line, word;
	// Python's "INFO:LOGGER:" touches the text.
	if (take_level(&rest) && span_strip_prefix(&rest, ":") &&
	    token_take_while(&rest, is_in_key).len && span_strip_prefix(&rest, ":") &&
	    !span_starts_with(rest, ":"))
		return line.len - rest.len;
	rest = line;
	// At least a name and a count must follow.
	if (!take_sign(&rest) || !span_contains(span_trim(rest), " "))
		return 0;
	size_t len = line.len - rest.len + 1;
	for (size_t others = 0; others < 2 && span_next_word(&rest, &word);) {
		if (span_strip_prefix(&word, "msg=") || span_strip_prefix(&word, "message="))
			return (size_t)(word.data - line.data);
		if (span_contains(word, ";") || !span_contains(span_trim(rest), " "))
			break;
		others = is_loggers(word) ? 0 : others + 1;
		if (!others && !is_shared(span_head(line, line.len - rest.len + 1), sample))
			break;
		len = others ? len : line.len - rest.len + 1;
	}
	return len;
}

static bool is_in_file_name(char c)
{
	return c != ':' && c != ';' && !char_is_space(c);
}

// A frame may start with the name of a source file or a program, but not with one of these.
static bool is_data_file(struct span file)
{
	span_next_field(&file, '.', &(struct span){0});
	for (struct span part; span_next_field(&file, '.', &part);)
		if (token_is_among(part, "txt log folded collapsed stacks") &&
		    (!file.len || char_is_digit(file.data[0])))
			return true;
	return false;
}

// The length of grep's "FILE:", "NUMBER:" or both, or of the number and tab of cat -n. It is 0 if
// the line has none.
static size_t origin_len(struct span line, struct span *file_out, uint64_t *number_out)
{
	struct span rest = span_trim_left(line);
	*file_out = SPAN("");
	*number_out = 0;
	for (struct span after = rest;; after = rest) {
		if (span_take_u64(&after, 10, number_out) &&
		    (span_strip_prefix(&after, ":") || span_strip_prefix(&after, "\t")))
			return line.len - after.len;
		*number_out = 0;
		if (file_out->len)
			return line.len - rest.len;
		*file_out = token_take_while(&rest, is_in_file_name);
		if (!file_out->len || !span_strip_prefix(&rest, ":") || span_starts_with(rest, ":"))
			return 0;
	}
}

// Every line must name a file of data, or have a higher number than the line before.
static bool has_origins(struct span sample)
{
	struct span file, last_file = SPAN("");
	uint64_t number, last_number = 0;
	size_t rises = 0;
	bool is_data = false;
	for (struct span line; span_next_line(&sample, &line);) {
		size_t len = origin_len(line, &file, &number);
		if (!len && (!sample.len || !span_trim(line).len))
			continue;
		is_data = len && (is_data_file(file) || line.data[len - 1] == '\t');
		if (!is_data && (!number || (span_equal(file, last_file) && number <= last_number)))
			return false;
		rises += last_number && span_equal(file, last_file);
		last_file = file;
		last_number = number;
	}
	return is_data || rises > 1;
}

// A line from the middle is the least likely to be prose.
static struct span typical_line(struct span sample)
{
	struct span first_half = span_head(sample, sample.len / 2), line = SPAN("");
	struct span rest = span_skip(sample, span_find_last_char(first_half, '\n') + 1);
	for (struct span later = rest; span_next_line(&later, &line);)
		if (span_contains(line, ";"))
			return line;
	while (span_next_line(&rest, &line) && !span_trim(line).len)
		continue;
	return line;
}

bool log_prefix_remove(struct text *text)
{
	struct span sample = span_head(text->span, SURVEY_BYTES), line = typical_line(sample), file;
	struct span pattern = span_head(line, logger_len(line, sample));
	bool is_log = pattern.len && is_shared(pattern, sample);
	uint64_t number;
	if (!is_log) {
		size_t len = origin_len(line, &file, &number);
		// A file that the later frames name too is how this profiler writes frames.
		if (!len || !has_origins(sample) ||
		    (file.len && span_find(span_skip(line, len), file) != NOT_FOUND))
			return false;
	}
	struct buffer out = {0};
	for (struct span rest = text->span; span_next_line(&rest, &line);) {
		buffer_add(&out, span_skip(line, is_log ? prefix_match(pattern, line).len
							: origin_len(line, &file, &number)));
		text_end_line(&out, rest);
	}
	text_replace(text, out);
	return true;
}

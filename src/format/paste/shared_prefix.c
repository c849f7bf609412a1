#include "format/paste/shared_prefix.h"

#include "base/path.h"
#include "format/paste/prefix.h"
#include "format/text/lines.h"

enum { MOST_WORDS = 12, SURVEY_BYTES = 16 * 1024 };

// What grep puts before a line. Each part is empty if it is not there.
struct origin {
	struct span file, number;
};

static bool is_in_file_name(char c)
{
	return c != ':' && c != ';' && !char_is_space(c);
}

static struct span take_before_colon(struct span *rest, bool (*test)(char c))
{
	struct span after = *rest, taken = token_take_while(&after, test);
	if (!taken.len || !span_strip_prefix(&after, ":") || span_starts_with(after, ":"))
		return SPAN("");
	*rest = after;
	return taken;
}

static struct origin parse_origin(struct span line)
{
	struct origin origin = {SPAN(""), take_before_colon(&line, char_is_digit)};
	if (!origin.number.len) {
		origin.file = take_before_colon(&line, is_in_file_name);
		origin.number = take_before_colon(&line, char_is_digit);
	}
	return origin;
}

// The length of the line's prefix if that is whole, and else 0.
static size_t whole_len(struct shared_prefix prefix, struct span line)
{
	if (prefix.kind == PREFIX_OF_LOG) {
		struct prefix_match match = prefix_match(prefix.example, line);
		return match.is_whole ? match.len : 0;
	}
	struct origin origin = parse_origin(line);
	struct span last = prefix.kind == PREFIX_OF_FILE ? origin.file : origin.number;
	return last.len ? (size_t)(last.data - line.data) + last.len + 1 : 0;
}

size_t shared_prefix_len(struct shared_prefix prefix, struct span line)
{
	return prefix.kind == PREFIX_OF_LOG ? prefix_match(prefix.example, line).len
					    : whole_len(prefix, line);
}

// Where the frames after the root start in the same way, that is how this profiler writes names.
static bool is_shared(struct shared_prefix prefix, struct span sample)
{
	size_t with = 0, without = 0, callees_with = 0, callees_without = 0;
	for (struct span line, root, callees; span_next_line(&sample, &line);) {
		if (whole_len(prefix, line))
			with++;
		else if (span_trim(line).len)
			without++;
		if (!span_cut(line, ";", &root, &callees))
			continue;
		struct span callee = span_head(callees, span_find_char(callees, ';'));
		size_t len = whole_len(prefix, callee);
		if (len && len < callee.len)
			callees_with++;
		else
			callees_without++;
	}
	return with > without && callees_with <= callees_without / 2;
}

static bool is_log_pattern(struct span pattern, struct span sample)
{
	return is_shared((struct shared_prefix){PREFIX_OF_LOG, pattern}, sample);
}

static bool is_in_key(char c)
{
	return char_is_alphanumeric(c) || c == '_' || c == '.';
}

// The length of "KEY=" at the start of the word, or 0.
static size_t key_len(struct span word)
{
	struct span key = token_take_while(&word, is_in_key);
	return key.len && span_starts_with(word, "=") ? key.len + 1 : 0;
}

static bool is_level(struct span word)
{
	if (span_starts_with(word, "level=") || span_starts_with(word, "lvl="))
		return true;
	span_strip_prefix(&word, "[");
	struct span name = token_take_while(&word, is_in_key);
	return token_is_among(name, "TRACE DEBUG INFO NOTICE WARN WARNING ERROR") &&
	       (!word.len || word.data[0] == ']' || span_is(word, ":"));
}

// A time of day, or seconds since the boot or since 1970.
static bool is_clock(struct span word)
{
	enum { EPOCH_DIGITS = 10, FRACTION_DIGITS = 3 };
	if (prefix_has_time_of_day(word))
		return true;
	word = span_skip(word, key_len(word));
	span_strip_prefix(&word, "[");
	struct span seconds = token_take_digits(&word);
	bool has_fraction =
		span_strip_prefix(&word, ".") && token_take_digits(&word).len >= FRACTION_DIGITS;
	return (!word.len || token_is_among(word, "] :")) && seconds.len &&
	       (has_fraction || (seconds.len == EPOCH_DIGITS && seconds.data[0] != '0'));
}

bool shared_prefix_is_stamp(struct span word)
{
	return is_clock(word) || is_level(word);
}

static bool is_quote_mark(char c)
{
	return c == '>' || c == '|';
}

static bool is_quoting(struct span word)
{
	return token_take_while(&word, is_quote_mark).len && !word.len;
}

static bool is_bracketed(struct span word)
{
	return span_starts_with(word, "[") && span_ends_with(word, "]");
}

static bool is_sign_of_log(struct span word, bool is_first)
{
	if (shared_prefix_is_stamp(word) || span_is(word, "|"))
		return true;
	// kubectl writes "[pod/NAME/CONTAINER]".
	return is_first && (is_quoting(word) || (is_bracketed(word) && span_contains(word, "/")));
}

// Container runtimes name the stream, and mark a full line with an F.
static bool can_end_prefix(struct span word)
{
	return is_sign_of_log(word, true) || key_len(word) ||
	       token_is_among(word, "- F stdout stderr") || span_ends_with(word, "]") ||
	       (span_ends_with(word, ":") && !span_ends_with(word, "):"));
}

// How much of the word in which the text starts is still the logger's: "msg=", or Python's
// "INFO:LOGGER:". Otherwise 0.
static size_t touching_len(struct span word)
{
	struct span rest = word;
	bool is_touching = span_strip_prefix(&rest, "msg=") ||
			   span_strip_prefix(&rest, "message=") ||
			   (is_level(take_before_colon(&rest, char_is_letter)) &&
			    take_before_colon(&rest, is_in_key).len);
	return is_touching ? word.len - rest.len : 0;
}

// As cat -n and nl write it.
static struct span find_line_number(struct span line, struct span sample)
{
	struct span rest = line;
	if (!token_take_digits(&rest).len || !span_strip_prefix(&rest, "\t"))
		return SPAN("");
	struct span pattern = span_head(line, line.len - rest.len);
	return is_log_pattern(pattern, sample) ? pattern : SPAN("");
}

// The line's longest start that a logger wrote, or the empty span.
static struct span find_log_pattern(struct span line, struct span sample)
{
	struct span shared = SPAN(""), rest = line, word;
	bool is_log = false;
	size_t plain_words = 0; // One may be a host or a process; more are a name with blanks.
	for (size_t i = 0; i < MOST_WORDS && span_next_word(&rest, &word); i++) {
		size_t start = (size_t)(word.data - line.data), touching = touching_len(word);
		if (touching && is_log_pattern(span_head(line, start + touching), sample))
			return span_head(line, start + touching);
		// The last two words are at least a name and a count.
		if (span_contains(word, ";") || !span_contains(span_trim(rest), " "))
			break;
		bool is_sign = is_sign_of_log(word, i == 0);
		is_log = is_log || is_sign;
		if (!is_log || !can_end_prefix(word)) {
			plain_words += is_log;
			continue;
		}
		struct span pattern = span_head(line, start + word.len + 1);
		if ((plain_words > 1 && !is_sign) || !is_log_pattern(pattern, sample))
			break;
		shared = pattern;
		plain_words = 0;
	}
	return shared;
}

// Within a file, each line's number is higher than the one before.
static bool has_rising_numbers(struct span sample)
{
	struct span file = SPAN("");
	uint64_t last = 0, number;
	size_t rises = 0;
	for (struct span line; span_next_line(&sample, &line);) {
		struct origin origin = parse_origin(line);
		if (!span_to_u64(origin.number, 10, &number))
			continue;
		if (last && span_equal(origin.file, file)) {
			if (number <= last)
				return false;
			rises++;
		}
		file = origin.file;
		last = number;
	}
	return rises > 0;
}

// A frame may start with the name of a source file or a program, but not with one of these.
static bool is_data_file(struct span file)
{
	struct span rest = path_base(file), part;
	span_next_field(&rest, '.', &part);
	while (span_next_field(&rest, '.', &part))
		if (token_is_among(part, "txt log folded collapsed stacks") &&
		    (!rest.len || char_is_digit(rest.data[0])))
			return true;
	return false;
}

static struct shared_prefix find_origin(struct span line, struct span sample)
{
	struct span file = parse_origin(line).file;
	struct shared_prefix prefix = {PREFIX_OF_NUMBER};
	if (!is_shared(prefix, sample) ||
	    !(is_data_file(file) || (span_contains(sample, ";") && has_rising_numbers(sample))))
		prefix.kind = PREFIX_OF_FILE;
	prefix.example = span_head(line, whole_len(prefix, line));
	if (prefix.kind == PREFIX_OF_NUMBER || (is_data_file(file) && is_shared(prefix, sample)))
		return prefix;
	// "FILE:LINE" is a common name for a frame.
	struct span rest = span_skip(line, prefix.example.len);
	bool may_be_file = span_contains(file, ".") && !token_take_digits(&rest).len &&
			   is_shared(prefix, sample);
	return may_be_file ? (struct shared_prefix){PREFIX_DOUBTFUL, prefix.example}
			   : (struct shared_prefix){PREFIX_NONE};
}

// "[WORD] " or "KEY=VALUE " before a root that does not go on in that way.
static struct span find_doubtful_pattern(struct span line, struct span sample)
{
	struct span root = span_head(line, span_find_char(line, ';')), rest = root, word;
	size_t len = 0;
	while (span_next_word(&rest, &word) && (is_bracketed(word) || key_len(word)))
		len = root.len - rest.len + 1;
	struct span pattern = span_head(root, len);
	return word.len && root.len < line.len && len && is_log_pattern(pattern, sample) ? pattern
											 : SPAN("");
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

struct shared_prefix shared_prefix_find(struct span text)
{
	struct span sample = span_head(text, SURVEY_BYTES), line = typical_line(sample);
	struct span pattern = find_line_number(line, sample);
	if (!pattern.len)
		pattern = find_log_pattern(line, sample);
	if (pattern.len)
		return (struct shared_prefix){PREFIX_OF_LOG, pattern};
	struct shared_prefix origin = find_origin(line, sample);
	if (origin.kind != PREFIX_NONE)
		return origin;
	pattern = find_doubtful_pattern(line, sample);
	return (struct shared_prefix){pattern.len ? PREFIX_DOUBTFUL : PREFIX_NONE, pattern};
}

#include "format/paste/prefix.h"

#include "base/hash.h"
#include "format/text/lines.h"

// A run of letters and digits, or any other single byte.
struct token {
	struct span text;
	bool is_name, is_number; // A number has a digit somewhere, as ids and times do.
};

static bool next_token(struct span *rest, struct token *token_out)
{
	token_take_space(rest);
	*token_out = (struct token){0};
	size_t len = 0;
	for (; len < rest->len; len++) {
		char c = rest->data[len];
		// Some clocks leave out a fraction of zero.
		bool is_point = c == '.' && token_out->is_number && len + 1 < rest->len &&
				char_is_digit(rest->data[len + 1]);
		if (!char_is_alphanumeric(c) && !is_point)
			break;
		token_out->is_number |= char_is_digit(c);
	}
	token_out->is_name = len && !token_out->is_number;
	token_out->text = span_head(*rest, MAX(len, 1));
	*rest = span_skip(*rest, token_out->text.len);
	return token_out->text.len > 0;
}

static bool at_word_end(struct span rest)
{
	return !rest.len || char_is_space(rest.data[0]);
}

static size_t length_before(struct span line, struct span rest)
{
	return line.len - rest.len + (rest.len && char_is_space(rest.data[0]));
}

// Before the lines around a match, grep writes dashes in place of its colons.
static bool is_grep_mark(struct span text)
{
	return span_is(text, ":") || span_is(text, "-");
}

static struct prefix_match match_tokens(struct span pattern, struct span line)
{
	struct prefix_match match = {0};
	struct span rest = line;
	bool name_differs = false; // Forgiven if a number follows, as after a month.
	for (struct token wanted, found; next_token(&pattern, &wanted);) {
		bool touches = rest.len < line.len && !at_word_end(rest);
		if (!next_token(&rest, &found))
			return match;
		if (wanted.is_number && found.is_number)
			name_differs = false;
		else if (wanted.is_name && found.is_name)
			name_differs |= !span_equal(wanted.text, found.text);
		else if (!span_equal(wanted.text, found.text) &&
			 !(is_grep_mark(wanted.text) && is_grep_mark(found.text) && touches))
			return match;
		if (name_differs)
			continue;
		// A pattern that touches its text, as grep's "FILE:" does, needs no blank after it.
		if (!pattern.len)
			return (struct prefix_match){line.len - rest.len, true};
		if (at_word_end(pattern) &&
		    (at_word_end(rest) || !(found.is_name || found.is_number)))
			match = (struct prefix_match){length_before(line, rest),
						      span_trim_left(pattern).len == 0};
	}
	return match;
}

static bool start_alike(struct span pattern, struct span line)
{
	struct token wanted, found;
	if (!next_token(&pattern, &wanted) || !next_token(&line, &found))
		return false;
	return wanted.is_name || wanted.is_number ? found.is_name || found.is_number
						  : span_equal(wanted.text, found.text);
}

// Up to a closing mark, the names of hosts and programs vary freely.
static struct prefix_match match_past_mark(struct span pattern, struct span line, const char *mark)
{
	struct span before, rest = line;
	if (!span_cut(pattern, mark, &before, &pattern) || !span_cut(rest, mark, &before, &rest) ||
	    !at_word_end(pattern) || !at_word_end(rest))
		return (struct prefix_match){0};
	if (!span_trim(pattern).len)
		return (struct prefix_match){length_before(line, rest), true};
	struct prefix_match match = match_tokens(pattern, rest);
	match.len += line.len - rest.len;
	return match;
}

struct prefix_match prefix_match(struct span pattern, struct span line)
{
	static const char *const marks[] = {"]:", "]", "|"};
	struct prefix_match by_tokens = match_tokens(pattern, line);
	if (by_tokens.is_whole || !start_alike(pattern, line))
		return by_tokens;
	for (size_t i = 0; i < ARRAY_LEN(marks); i++) {
		struct prefix_match by_mark = match_past_mark(pattern, line, marks[i]);
		if (by_mark.is_whole)
			return by_mark;
	}
	return by_tokens;
}

bool prefix_has_time_of_day(struct span word)
{
	for (size_t i = 1; i + 4 < word.len; i++)
		if (word.data[i] == ':' && word.data[i + 3] == ':' &&
		    char_is_digit(word.data[i - 1]) && char_is_digit(word.data[i + 1]) &&
		    char_is_digit(word.data[i + 2]) && char_is_digit(word.data[i + 4]))
			return true;
	return false;
}

uint64_t prefix_writer(struct span prefix)
{
	uint64_t hash = 0;
	for (struct span word; span_next_word(&prefix, &word);) {
		span_strip_prefix(&word, "[");
		if (word.len && !char_is_digit(word.data[0]) && !prefix_has_time_of_day(word))
			hash = hash_mix(hash, hash_bytes(word.data, word.len));
	}
	return hash;
}

#include "format/folded/stray_lines.h"

#include "format/paste/shared_prefix.h"
#include "format/text/lines.h"

bool stray_may_be_sentence(struct span text)
{
	if (span_find_char(text, ' ') == NOT_FOUND)
		return false;
	size_t blanks = 0;
	for (size_t i = 0; i < text.len; i++) {
		if (strchr(";<[_*`", text.data[i]))
			return false;
		blanks += text.data[i] == ' ';
	}
	return blanks >= 2 && !span_contains(text, "::") && !span_ends_with(text, ")");
}

static bool is_lower_case(char c)
{
	return c >= 'a' && c <= 'z';
}

bool stray_is_wordy(struct span text)
{
	if (span_ends_with(text, ":"))
		return true;
	if (!stray_may_be_sentence(text))
		return false;
	for (struct span word; span_next_word(&text, &word);)
		if (token_take_while(&word, is_lower_case).len && !word.len)
			return true;
	return false;
}

bool stray_is_logged(struct span text)
{
	enum { MOST_WORDS = 6 };
	if (span_find_char(text, ' ') == NOT_FOUND)
		return false;
	struct span word;
	for (size_t i = 0; i < MOST_WORDS && span_next_word(&text, &word); i++)
		if (shared_prefix_is_stamp(word))
			return true;
	return false;
}

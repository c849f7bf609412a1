#include "report/annotate/source_fit.h"

// Such as "func1" in "main.run.func1". Compilers make these up, so they are in no source.
static bool is_made_up(struct span word)
{
	static const char *const words[] = {"",	    "func", "gowrap", "deferwrap", "range",
					    "init", "glob", "fm",     "lambda",	   "closure",
					    "_FUN", "_",    "cold",   "operator"};
	while (word.len && char_is_digit(word.data[word.len - 1]))
		word.len--;
	for (size_t i = 0; i < ARRAY_LEN(words); i++)
		if (span_is(word, words[i]))
			return true;
	return false;
}

// The last word outside brackets that a person wrote, and whether it ends the name.
static struct span own_name(struct span function, bool *is_last_out)
{
	struct span name = SPAN(""), word = span_head(function, 0);
	*is_last_out = false;
	for (size_t i = 0, depth = 0; i <= function.len; i++) {
		char c = (char)(i < function.len ? function.data[i] : ' ');
		if (char_is_letter(c) || char_is_digit(c) || c == '_' || (c & 0x80)) {
			word.len++;
			continue;
		}
		if (word.len && depth == 0) {
			*is_last_out = !is_made_up(word);
			name = *is_last_out ? word : name;
		}
		depth += c == '[' || c == '<' || c == '(';
		depth -= depth && (c == ']' || c == '>' || c == ')');
		word = span_head(span_skip(function, i + 1), 0);
	}
	return name;
}

// In Go a function starts with "func" and ends with "}", both in the first column. One that the
// file declares by no such name, as with go:linkname, may be anywhere.
static bool is_outside_go_function(const struct source_file *file, struct span name, int64_t number)
{
	bool is_declared = false, is_open = false;
	for (size_t i = 0; number > 0 && i < file->lines.len; i++) {
		struct span line = file->lines.items[i];
		if (span_starts_with(line, "func ")) {
			is_open = span_find(line, name) != NOT_FOUND;
			is_declared |= is_open;
		}
		if (is_open && (int64_t)i + 1 == number)
			return false;
		is_open &= !span_is(line, "}");
	}
	return is_declared;
}

bool source_has_lines(const struct source_file *file, const struct source_claim *claim)
{
	if (MAX(claim->start_line, claim->last_line) > (int64_t)file->lines.len)
		return false;
	bool is_declared;
	struct span name = own_name(claim->function, &is_declared);
	if (!is_declared || !span_ends_with(span_of(file->path), ".go"))
		return true;
	if (claim->start_line >= 1)
		return span_contains(file->lines.items[claim->start_line - 1], "func");
	return !is_outside_go_function(file, name, claim->first_line) &&
	       !is_outside_go_function(file, name, claim->last_line);
}

bool source_has_name(const struct source_file *file, const struct source_claim *claim)
{
	struct span name = own_name(claim->function, &(bool){false});
	return !name.len || span_find(file->content.bytes, name) != NOT_FOUND;
}

#include "object/demangle/printed_name.h"

static bool is_word_char(char c)
{
	return char_is_letter(c) || char_is_digit(c) || c == '_' || c == '$' || (c & 0x80);
}

static bool is_one_of(char c, const char *set)
{
	return c && strchr(set, c);
}

static bool has_any(struct span text, const char *const *marks)
{
	while (*marks && !span_contains(text, *marks))
		marks++;
	return *marks;
}

#define HAS_ANY(text, ...) has_any(text, (const char *const[]){__VA_ARGS__, NULL})

// The length of the sign that follows the word "operator".
static size_t operator_len(struct span text)
{
	// "operator<<int>" is "<" with a template argument.
	if (span_starts_with(text, "<<") && text.len > 2 && is_word_char(text.data[2]))
		return 1;
	struct span signs = SPAN("<=> <<= >>= ->* () [] << >> <= >= -> < >");
	for (struct span sign; span_next_word(&signs, &sign);)
		if (span_equal(span_head(text, sign.len), sign))
			return sign.len;
	size_t len = 0;
	while (len < text.len && is_one_of(text.data[len], "+-*/%^&|~!=,\""))
		len++;
	return len;
}

// The length of a word, of an operator's name, of "::" or "->", or else 1. The text is not empty.
static size_t token_len(struct span text)
{
	size_t len = 0;
	while (len < text.len && is_word_char(text.data[len]))
		len++;
	if (span_is(span_head(text, len), "operator"))
		return len + operator_len(span_skip(text, len));
	if (span_starts_with(text, "::") || span_starts_with(text, "->"))
		return 2;
	return MAX(len, 1);
}

// The length of the bracketed run that the text starts with, or all if it is never closed.
// Inside other brackets, and after them, an angle may be a comparison.
static size_t group_len(struct span text)
{
	size_t angles = 0, others = 0, at = 0;
	bool after_operand = false;
	do {
		struct span rest = span_skip(text, at);
		char c = rest.data[0];
		size_t len = token_len(rest);
		if (is_one_of(c, "([{"))
			others++;
		else if (others)
			others -= is_one_of(c, ")]}");
		else if (after_operand &&
			 (span_starts_with(rest, ">=") || span_starts_with(rest, ">>(")))
			len = 2;
		else if (c == '<')
			angles += !after_operand;
		else
			angles -= c == '>';
		after_operand = (c == ')' || (c == '<' && after_operand));
		at += len;
	} while ((angles || others) && at < text.len);
	return at;
}

// Takes a token or a bracketed run off the front.
static bool next_piece(struct span *rest, struct span *piece_out)
{
	if (!rest->len)
		return false;
	*piece_out = span_head(*rest, is_one_of(rest->data[0], "<([{") ? group_len(*rest)
								       : token_len(*rest));
	*rest = span_skip(*rest, piece_out->len);
	return true;
}

// Java, Go, JavaScript and Python have signs outside brackets that C++ and Rust have not.
static bool is_of_other_language(struct span name)
{
	if (span_ends_with(name, "::<init>") || span_ends_with(name, "::<clinit>"))
		return true;
	for (struct span piece; next_piece(&name, &piece);)
		if (piece.len == 1 && is_one_of(piece.data[0], ".:;/\\#"))
			return true;
	return false;
}

// Rust

// "::h" and 16 digits.
static bool ends_in_hash(struct span name)
{
	enum { DIGITS = 16 };
	struct span rest = name;
	while (rest.len && is_one_of(rest.data[rest.len - 1], "0123456789abcdef"))
		rest.len--;
	return name.len - rest.len == DIGITS && span_ends_with(rest, "::h");
}

// A legacy name has the parameters of a generic type, not their values: "Mutex<T>", "Map<K,V>".
static bool has_type_parameters(struct span name)
{
	for (size_t at = 1; at + 2 < name.len; at++) {
		const char *c = name.data + at;
		if ((c[0] == ',' && c[1] != ' ' && is_word_char(c[-1]) && is_word_char(c[1])) ||
		    (c[0] == '<' && c[1] >= 'A' && c[1] <= 'Z' && c[2] == '>'))
			return true;
	}
	return false;
}

static bool is_rust_legacy(struct span name)
{
	if (HAS_ANY(name, "{{", "::<impl "))
		return true;
	if (HAS_ANY(name, ", ", "{closure", "::<") || span_ends_with(name, ")") ||
	    span_ends_with(name, ") const"))
		return false;
	// A path starts with a crate and, but for the program's own items, a module.
	struct span crate, path;
	bool is_in_module =
		span_cut(span_head(name, span_find_char(name, '<')), "::", &crate, &path) &&
		span_contains(path, "::") && name.data[0] >= 'a' && path.data[0] >= 'a';
	// Both kinds have "<A as From<B>>::from". As legacy names, those for each B stay apart.
	size_t trait = span_find(name, SPAN(" as "));
	if (span_starts_with(name, "<") && trait != NOT_FOUND &&
	    !span_contains(span_skip(span_head(name, trait), 1), "<"))
		return true;
	return span_starts_with(name, "core::ptr::drop_in_place<") ||
	       span_contains(name, "::__rust_") ||
	       ((is_in_module || span_starts_with(name, "<")) && has_type_parameters(name));
}

// Debug information of C++ has "<lambda(int)>" and "<unnamed struct>" where Rust has a type.
static bool is_rust_v0(struct span name)
{
	if (HAS_ANY(name, "<lambda(", "<unnamed"))
		return false;
	return span_starts_with(name, "<") || span_contains(name, "::<");
}

// pprof: each part of the path loses a leading underscore.
static void add_rust_legacy(struct buffer *out, struct span name)
{
	bool starts_part = true;
	for (struct span piece; next_piece(&name, &piece);) {
		buffer_add(out, span_skip(piece, starts_part && piece.data[0] == '_'));
		starts_part = span_is(piece, "::");
	}
}

// C++

static struct span take_qualifiers(struct span *rest)
{
	struct span all = *rest;
	while (span_strip_prefix(rest, " const") || span_strip_prefix(rest, " volatile") ||
	       span_strip_prefix(rest, " &&") || span_strip_prefix(rest, " &"))
		continue;
	return span_head(all, all.len - rest->len);
}

// Leaves out the return type and the parameters. The function that a local name lies in is shown
// as "f()", or "f() const". Returns false if this is no C++ name.
static bool add_without_signature(struct buffer *out, struct span rest)
{
	size_t start = 0; // Of the name, if what stands before it turns out to be a return type.
	bool in_operator = false;
	for (struct span piece; next_piece(&rest, &piece);) {
		bool is_parameters = piece.data[0] == '(' && out->len > start &&
				     !span_is(piece, "(anonymous namespace)");
		if (!is_parameters) {
			in_operator |= span_is(piece, "operator") ||
				       (span_starts_with(piece, "operator") &&
					!is_word_char(piece.data[strlen("operator")]));
			buffer_add(out, piece);
			if (span_is(piece, " ") && !in_operator)
				start = out->len;
			continue;
		}
		struct span qualifiers = take_qualifiers(&rest);
		if (!span_starts_with(rest, "::")) {
			out->len -= start;
			memmove(out->data, out->data + start, out->len);
			return !rest.len || span_starts_with(rest, " [clone ") ||
			       span_starts_with(rest, " (.");
		}
		buffer_add_string(out, "()");
		buffer_add(out, qualifiers);
		in_operator = false;
	}
	return true;
}

static void remove_template_arguments(struct buffer *text)
{
	size_t kept = 0;
	for (struct span rest = buffer_span(text); rest.len;) {
		struct span before = {text->data, kept};
		if (rest.data[0] == '<' && kept && !span_ends_with(before, "::")) {
			kept -= span_ends_with(before, "< "); // As in "operator<< <int>".
			rest = span_skip(rest, group_len(rest));
			continue;
		}
		size_t len = token_len(rest);
		memmove(text->data + kept, rest.data, len);
		kept += len;
		rest = span_skip(rest, len);
	}
	text->len = kept;
}

static bool add_cxx(struct buffer *out, struct span name, enum demangle_mode mode)
{
	// What the compiler derives from a function is shown with that function's signature.
	if (HAS_ANY(name, " thunk to ", " keyed to ", " clone for "))
		buffer_add(out, span_head(name, span_find(name, SPAN(" [clone "))));
	else if (!add_without_signature(out, name))
		return false;
	if (mode == DEMANGLE_SIMPLE)
		remove_template_arguments(out);
	return true;
}

static bool add_shortened(struct buffer *out, struct span name, enum demangle_mode mode)
{
	// pprof: a Rust name that was printed with its hash keeps it, and its escapes.
	if (ends_in_hash(name) || is_of_other_language(name))
		return false;
	if (is_rust_legacy(name)) {
		add_rust_legacy(out, name);
	} else if (is_rust_v0(name)) {
		buffer_add(out, name);
		if (mode == DEMANGLE_SIMPLE)
			demangle_empty_generic_lists(out);
	} else {
		return add_cxx(out, name, mode);
	}
	return true;
}

bool printed_name_shorten(struct buffer *out, struct span name, enum demangle_mode mode)
{
	if (!HAS_ANY(name, "::", "(", "<", "["))
		return demangle(out, name, mode);
	if (mode == DEMANGLE_FULL || mode == DEMANGLE_NONE)
		return false;
	struct span symbol = span_head(name, span_find_char(name, '@')); // As in "@plt".
	out->len = 0;
	if (!add_shortened(out, symbol, mode))
		return false;
	buffer_add(out, span_skip(name, symbol.len));
	return out->len && !span_equal(buffer_span(out), name);
}

#include "analysis/names/short_name.h"

static bool is_word(char c)
{
	return char_is_letter(c) || char_is_digit(c) || c == '_';
}

static bool starts_in(struct span text, char low, char high)
{
	return text.len && text.data[0] >= low && text.data[0] <= high;
}

// Takes word characters, and any of `extra`, off the front. Returns whether there were some.
static bool take_word(struct span *rest, const char *extra)
{
	size_t len = 0;
	while (len < rest->len &&
	       (is_word(rest->data[len]) || (rest->data[len] && strchr(extra, rest->data[len]))))
		len++;
	*rest = span_skip(*rest, len);
	return len > 0;
}

static bool take_identifier(struct span *rest)
{
	return !starts_in(*rest, '0', '9') && take_word(rest, "");
}

static struct span up_to(struct span start, struct span rest)
{
	return span_head(start, start.len - rest.len);
}

// Adds the name without its first major version, such as the /v2 of a Go module.
static void add_without_version(struct buffer *out, struct span name)
{
	bool is_one_line = span_find_char(name, '\n') == NOT_FOUND;
	for (size_t at = 0; is_one_line && at < name.len; at++) {
		struct span rest = span_skip(name, at);
		if (!span_strip_prefix(&rest, "/v") || !starts_in(rest, '1', '9'))
			continue;
		struct span version = rest;
		while (starts_in(rest, '0', '9'))
			rest = span_skip(rest, 1);
		if (!span_is(up_to(version, rest), "1") && starts_in(rest, '.', '/')) {
			buffer_add(out, span_head(name, at));
			name = rest;
			break;
		}
	}
	buffer_add(out, name);
}

// What follows the last folder of an import path after which there is still "package.name".
static bool shorten_go(struct span rest, struct span *short_out)
{
	bool is_found = false;
	while (take_word(&rest, "-.") && span_strip_prefix(&rest, "/")) {
		size_t dot = span_find_char(rest, '.');
		if (dot == 0 || dot == NOT_FOUND)
			continue;
		struct span member = span_skip(rest, dot + 1);
		member = span_head(member, span_find_char(member, '\n'));
		if (member.len) {
			*short_out = span_head(rest, dot + 1 + member.len);
			is_found = true;
		}
	}
	return is_found;
}

static bool shorten_java(struct span rest, struct span *short_out)
{
	while (starts_in(rest, 'a', 'z'))
		if (!take_word(&rest, "") || !span_strip_prefix(&rest, "."))
			return false;
	struct span start = rest;
	if (!starts_in(rest, 'A', 'Z') || !take_word(&rest, "$") || !span_strip_prefix(&rest, "."))
		return false;
	if (!span_strip_prefix(&rest, "<init>") &&
	    !(starts_in(rest, 'a', 'z') && take_word(&rest, "$")))
		return false;
	*short_out = up_to(start, rest);
	return rest.len == 0 || rest.data[0] == '(';
}

// "Class::method", with any template arguments, where the class starts with a capital.
static bool take_method(struct span *rest)
{
	struct span capital = *rest;
	while (span_strip_prefix(&capital, "_"))
		;
	if (!starts_in(capital, 'A', 'Z') || !take_identifier(rest) ||
	    !span_strip_prefix(rest, "::"))
		return false;
	span_strip_prefix(rest, "~");
	if (!take_identifier(rest))
		return false;
	size_t closing = span_find_last_char(span_head(*rest, span_find_char(*rest, '\n')), '>');
	if (span_starts_with(*rest, "<") && closing != NOT_FOUND)
		*rest = span_skip(*rest, closing + 1);
	return true;
}

// The last method that follows one or more namespaces.
static bool shorten_cpp(struct span rest, struct span *short_out)
{
	bool is_found = false;
	while (take_identifier(&rest) && span_strip_prefix(&rest, "::")) {
		struct span after = rest;
		if (take_method(&after)) {
			*short_out = up_to(rest, after);
			is_found = true;
		}
	}
	return is_found;
}

void short_name_add(struct buffer *out, struct span name)
{
	span_strip_prefix(&name, "(anonymous namespace)::");
	CLEANUP(buffer_deinit) struct buffer plain = {0};
	add_without_version(&plain, name);
	name = buffer_span(&plain);
	struct span part = name;
	bool is_known =
		shorten_go(name, &part) || shorten_java(name, &part) || shorten_cpp(name, &part);
	buffer_add(out, is_known ? part : name);
}

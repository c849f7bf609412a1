#include "codec/regex.h"

#include "base/memory.h"
#include "base/utf8.h"
#include "codec/re2_bridge.h"

static struct re2_bridge_text bridge_text(struct span text)
{
	return (struct re2_bridge_text){text.data ? text.data : "", text.len};
}

// The length of the piece at the front that hides special characters: an escape or a quotation.
static size_t quoted_length(struct span rest)
{
	if (!span_starts_with(rest, "\\Q"))
		return MIN(rest.len, 2);
	size_t end = span_find(rest, SPAN("\\E"));
	return end == NOT_FOUND ? rest.len : end + 2;
}

// Go takes (?<name>...), which this RE2 does not, and refuses \C, which RE2 takes.
static struct error *translate(struct span rest, struct buffer *out)
{
	while (rest.len) {
		if (span_starts_with(rest, "\\C"))
			return error_new("invalid escape sequence: \\C");
		if (span_starts_with(rest, "(?<") && rest.len > 3 && !strchr("=!", rest.data[3])) {
			buffer_add_string(out, "(?P<");
			rest = span_skip(rest, 3);
			continue;
		}
		size_t len = rest.data[0] == '\\' ? quoted_length(rest) : 1;
		buffer_add(out, span_head(rest, len));
		rest = span_skip(rest, len);
	}
	return NULL;
}

static struct regex *create(struct span pattern)
{
	struct regex *regex = re2_bridge_create(bridge_text(pattern));
	if (!regex)
		memory_exhausted();
	return regex;
}

struct error *regex_compile(struct span pattern, struct regex **regex_out)
{
	CLEANUP(buffer_deinit) struct buffer translated = {0};
	TRY(translate(pattern, &translated));
	CLEANUP(regex_destroyp) struct regex *regex = create(buffer_span(&translated));
	if (re2_bridge_complaint(regex))
		return error_new("%s", re2_bridge_complaint(regex));
	*regex_out = TAKE(regex);
	return NULL;
}

struct regex *regex_compile_literal(struct span text)
{
	CLEANUP(buffer_deinit) struct buffer pattern = {0};
	buffer_add_char(&pattern, '^');
	while (text.len)
		buffer_printf(&pattern, "\\x{%x}", utf8_next(&text));
	buffer_add_char(&pattern, '$');
	return create(buffer_span(&pattern));
}

void regex_destroy(struct regex *regex)
{
	re2_bridge_destroy(regex);
}

bool regex_search(const struct regex *regex, struct span text)
{
	// To Go an invalid byte is a character, which `.` matches. To RE2 it matches nothing.
	CLEANUP(buffer_deinit) struct buffer repaired = {0};
	if (!utf8_is_valid(text)) {
		utf8_add_repaired(&repaired, text);
		text = buffer_span(&repaired);
	}
	return re2_bridge_match(regex, bridge_text(text));
}

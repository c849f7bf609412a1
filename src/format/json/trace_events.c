#include "format/json/trace_events.h"

#include "format/text/lines.h"
#include "format/text/quoted.h"

// Takes all up to the next comma or closing bracket that is not nested, or else to where an object
// or array that starts here ends. False if the text ends first.
static bool take_value(struct span *rest)
{
	size_t depth = 0;
	for (size_t at = 0; at < rest->len; at++) {
		char c = rest->data[at];
		bool closes = c == '}' || c == ']';
		if (c == '"') {
			while (++at < rest->len && rest->data[at] != '"')
				at += rest->data[at] == '\\';
		} else if (c == '{' || c == '[') {
			depth++;
		} else if (depth ? closes && --depth == 0 : closes || c == ',') {
			bool is_own = closes && (rest->data[0] == '{' || rest->data[0] == '[');
			*rest = span_skip(*rest, at + is_own);
			return true;
		}
	}
	return false;
}

// Takes the members of an object off `rest`, up to the value of the one with this key.
static bool find_member(struct span *rest, const char *wanted)
{
	for (struct span key;
	     token_take(rest, "\"") && quoted_take(rest, &key) && token_take(rest, ":");) {
		*rest = span_trim_left(*rest);
		if (span_is(key, wanted))
			return true;
		if (!take_value(rest) || !token_take(rest, ","))
			break;
	}
	return false;
}

static bool has_member(struct span object, const char *key)
{
	return token_take(&object, "{") && find_member(&object, key);
}

bool trace_events_open(struct span text, struct trace_events *events_out)
{
	bool is_in_object = token_take(&text, "{");
	if ((is_in_object && !find_member(&text, "traceEvents")) || !token_take(&text, "["))
		return false;
	*events_out = (struct trace_events){text, is_in_object};
	return is_in_object || (has_member(text, "ph") && has_member(text, "pid"));
}

static bool has_sequel(struct span rest, bool is_in_object)
{
	while (is_in_object && token_take(&rest, ",")) {
		struct span key;
		if (!token_take(&rest, "\"") || !quoted_take(&rest, &key) ||
		    !token_take(&rest, ":"))
			return false;
		rest = span_trim_left(rest);
		take_value(&rest);
	}
	return span_contains(rest, "\"ph\"");
}

bool trace_events_next(struct trace_events *events, struct span *event_out)
{
	struct span *rest = &events->rest;
	token_take(rest, ",");
	struct span event = *rest = span_trim_left(*rest);
	if (!event.len) {
		events->ending = events->is_in_object ? TRACE_CUT_OFF : TRACE_WHOLE;
	} else if (token_take(rest, "]")) {
		events->ending =
			has_sequel(*rest, events->is_in_object) ? TRACE_HAS_SEQUEL : TRACE_WHOLE;
	} else if (event.data[0] != '{') {
		events->ending = TRACE_DAMAGED;
	} else if (!take_value(rest)) {
		events->ending = TRACE_CUT_OFF;
	} else {
		*event_out = span_head(event, event.len - rest->len);
		return true;
	}
	return false;
}

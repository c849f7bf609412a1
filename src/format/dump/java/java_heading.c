#include "format/dump/java/java_heading.h"

#include "format/text/lines.h"

static bool is_word_char(char c)
{
	return char_is_alphanumeric(c) || c == '_';
}

static bool is_not_word_char(char c)
{
	return !is_word_char(c);
}

static bool next_word(struct span *rest, struct span *word_out)
{
	token_take_while(rest, is_not_word_char);
	*word_out = token_take_while(rest, is_word_char);
	return word_out->len > 0;
}

struct span java_heading_find_state(struct span text)
{
	for (struct span word; next_word(&text, &word);)
		if (word.data[0] <= 'Z' &&
		    token_is_among(word, "NEW RUNNABLE BLOCKED WAITING TIMED_WAITING TERMINATED"))
			return word;
	return SPAN("");
}

static int64_t take_id(struct span *rest)
{
	uint64_t id = 0;
	span_take_u64(rest, span_strip_prefix(rest, "0x") ? 16 : 10, &id);
	return id <= INT64_MAX ? (int64_t)id : 0;
}

static int64_t id_after(struct span text, const char *key)
{
	return span_cut(text, key, &(struct span){0}, &text) ? take_id(&text) : 0;
}

int64_t java_heading_find_id(struct span text)
{
	static const char *const keys[] = {" #", "Id=", " id=", "tid=", "t@", "ID=", "(id="};
	int64_t id = 0;
	for (size_t i = 0; i < ARRAY_LEN(keys) && !id; i++)
		id = id_after(text, keys[i]);
	return id;
}

// Android has states of its own, after the id: "tid=1 Blocked".
static struct span state_after_id(struct span details)
{
	struct span state = SPAN("");
	if (span_cut(details, " tid=", &(struct span){0}, &details) && take_id(&details))
		span_next_word(&details, &state);
	return state.len && state.data[0] >= 'A' && state.data[0] <= 'Z' ? state : SPAN("");
}

static struct java_heading describe(struct span name, struct span details)
{
	struct java_heading heading = {.name = name, .details = details};
	struct span own = span_head(details, span_find(details, SPAN("owned by")));
	heading.state = java_heading_find_state(own);
	if (!heading.state.len)
		heading.state = state_after_id(own);
	heading.id = java_heading_find_id(own);
	heading.tid = id_after(own, " nid=");
	if (!heading.tid)
		heading.tid = heading.id;
	return heading;
}

// A name may hold quotes or "prio=", and the details may quote the name of a lock's owner.
bool java_heading_parse(struct span line, struct java_heading *heading_out)
{
	if (!span_strip_prefix(&line, "\""))
		return false;
	struct span rest = span_skip(line, span_find_char(line, '"')), part;
	while (span_next_field(&rest, '"', &part)) {
		if (!span_starts_with(part, " ") ||
		    !(span_contains(part, "prio=") || span_contains(part, " Id=") ||
		      span_contains(part, " tid=") || span_contains(part, " - Thread t@")))
			continue;
		struct span name = span_head(line, (size_t)(part.data - line.data) - 1);
		*heading_out = describe(name, span_skip(line, name.len + 1));
		return true;
	}
	return false;
}

// Thread.toString(): "Thread[NAME,PRIORITY,GROUP]", with "#ID," before the name since Java 19.
static bool parse_to_string(struct span line, struct java_heading *heading_out)
{
	if (!span_cut(line, "Thread[", &(struct span){0}, &line))
		return false;
	int64_t id = span_strip_prefix(&line, "#") ? take_id(&line) : 0;
	span_strip_prefix(&line, ",");
	struct span name = span_head(line, MIN(span_find_char(line, ','), //
					       span_find_last_char(line, ']')));
	*heading_out = describe(name, span_skip(line, name.len));
	if (id)
		heading_out->id = heading_out->tid = id;
	return true;
}

// Hadoop's "Thread 13 (NAME):", and "Thread 13: (state = BLOCKED)" of jstack -F.
static bool parse_numbered(struct span line, struct java_heading *heading_out)
{
	if (!span_strip_prefix(&line, "Thread "))
		return false;
	struct span digits = line;
	int64_t id = take_id(&line);
	digits.len -= line.len;
	if (id && span_starts_with(line, ":"))
		*heading_out = describe(digits, SPAN("")); // That state is the VM's, not Java's.
	else if (id && span_strip_prefix(&line, " (") && span_strip_suffix(&line, "):"))
		*heading_out = describe(line, SPAN(""));
	else
		return false;
	heading_out->id = heading_out->tid = id;
	return true;
}

static bool parse_quoted(struct span line, const char *quote, struct java_heading *heading_out)
{
	struct span before, name, details;
	if (!span_cut(line, quote, &before, &line) || span_contains(before, "owned by") ||
	    !span_cut(line, quote, &name, &details))
		return false;
	*heading_out = describe(name, details);
	return true;
}

// The name runs from any "Thread:" to the first detail.
static struct java_heading parse_unquoted(struct span line)
{
	static const char *const starts[] = {"hread: ", "ame: ", "ame="};
	static const char *const ends[] = {" (", " [", ",", " |", " - ", " Id=", " id=", " State"};
	struct span name = line, after;
	for (size_t i = 0; i < ARRAY_LEN(starts); i++)
		if (span_cut(name, starts[i], &(struct span){0}, &after))
			name = after;
	struct span rest = name, state = java_heading_find_state(name);
	if (state.len)
		name.len = (size_t)(state.data - name.data);
	for (size_t i = 0; i < ARRAY_LEN(ends); i++)
		name = span_head(name, span_find(name, span_of(ends[i])));
	rest = span_skip(rest, name.len);
	name = span_trim(name);
	span_strip_suffix(&name, ":");
	return describe(name, rest);
}

struct java_heading java_heading_parse_any(struct span line)
{
	struct java_heading heading;
	if (java_heading_parse(line, &heading) || parse_to_string(line, &heading) ||
	    parse_numbered(line, &heading) || parse_quoted(line, "\"", &heading) ||
	    parse_quoted(line, "'", &heading))
		return heading;
	return parse_unquoted(line);
}

bool java_heading_is_likely(struct span line)
{
	if (span_starts_with(line, "\"") || java_heading_find_state(line).len)
		return true;
	// Not a later word, which is often a log's note of the thread that wrote the line.
	struct span word;
	for (size_t i = 0; i < 3 && next_word(&line, &word); i++)
		if (token_is_among(word, "Thread thread THREAD VirtualThread"))
			return true;
	return false;
}

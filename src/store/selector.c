#include "store/selector.h"

#include "base/utf8.h"
#include "format/text/quoted.h"
#include "store/sample_kind.h"

static const char *const operators[] = {
	[TEST_EQUAL] = "=", [TEST_UNEQUAL] = "!=", [TEST_MATCHES] = "=~", [TEST_MISMATCHES] = "!~"};

const char *selector_operator(enum label_test test)
{
	return operators[test];
}

static size_t find_place(const store_labels *labels, struct span key)
{
	size_t at = 0;
	while (at < labels->len && span_compare(labels->items[at].key, key) < 0)
		at++;
	return at;
}

void store_labels_set(store_labels *labels, struct span key, struct span value)
{
	size_t at = find_place(labels, key);
	size_t next = at + (at < labels->len && span_equal(labels->items[at].key, key));
	size_t moved = labels->len - next, target = at + (value.len > 0);
	vec_reserve(labels, 1);
	memmove(labels->items + target, labels->items + next, moved * sizeof(*labels->items));
	if (value.len)
		labels->items[at] = (struct store_label){key, value};
	labels->len = target + moved;
}

struct span store_labels_get(const store_labels *labels, struct span key)
{
	size_t at = find_place(labels, key);
	bool is_there = at < labels->len && span_equal(labels->items[at].key, key);
	return is_there ? labels->items[at].value : SPAN("");
}

// The length of the name at the front that needs no quotes.
static size_t bare_length(struct span text)
{
	size_t len = 0;
	while (len < text.len && (char_is_letter(text.data[len]) || char_is_digit(text.data[len]) ||
				  span_find_char(SPAN("_-./:"), text.data[len]) != NOT_FOUND))
		len++;
	return len;
}

static void print_quoted(struct buffer *out, struct span text)
{
	buffer_add_char(out, '"');
	while (text.len) {
		struct span before = text;
		uint32_t character = utf8_next(&text);
		struct span bytes = span_head(before, before.len - text.len);
		if (character == '"' || character == '\\')
			buffer_add_char(out, '\\');
		if (character >= ' ' && (character < 0x7f || character >= 0xa0) &&
		    character != UTF8_REPLACEMENT)
			buffer_add(out, bytes);
		else
			for (size_t i = 0; i < bytes.len; i++)
				buffer_printf(out, "\\x%02x", (uint8_t)bytes.data[i]);
	}
	buffer_add_char(out, '"');
}

void selector_print_name(struct span name, struct buffer *out)
{
	if (name.len && bare_length(name) == name.len && !span_starts_with(name, SELECTOR_PREFIX))
		buffer_add(out, name);
	else
		print_quoted(out, name);
}

static void print_test(struct buffer *out, bool is_first, struct label_matcher matcher)
{
	buffer_add_string(out, is_first ? "" : ",");
	selector_print_name(matcher.key, out);
	buffer_add_string(out, operators[matcher.test]);
	print_quoted(out, matcher.value);
}

void store_labels_print(const store_labels *labels, struct buffer *out)
{
	buffer_add_char(out, '{');
	vec_for_each (label, labels)
		print_test(out, label == labels->items,
			   (struct label_matcher){label->key, label->value, TEST_EQUAL});
	buffer_add_char(out, '}');
}

void selector_print(const struct selector *selector, struct buffer *out)
{
	selector_print_name(selector->type, out);
	if (selector->matchers.len) {
		buffer_add_char(out, '{');
		vec_for_each (matcher, &selector->matchers)
			print_test(out, matcher == selector->matchers.items, *matcher);
		buffer_add_char(out, '}');
	}
	struct time_range range = selector->range;
	if (selector->when == WHEN_LATEST)
		buffer_add_string(out, "@latest");
	if (selector->when != WHEN_RANGE)
		return;
	buffer_add_char(out, '@');
	if (range.from != ALL_TIME.from)
		times_print(out, range.from);
	buffer_add_string(out, "..");
	if (range.until != ALL_TIME.until)
		times_print(out, range.until);
}

struct parser {
	struct span rest;
	struct arena *texts;
};

static struct error *expected(const struct parser *parser, const char *what)
{
	return parser->rest.len ? error_new("expected %s before %.*s", what, SPAN_ARG(parser->rest))
				: error_new("expected %s at the end", what);
}

static bool take_token(struct parser *parser, const char *token)
{
	parser->rest = span_trim_left(parser->rest);
	return span_strip_prefix(&parser->rest, token);
}

// A bare name, or any text in double quotes.
static struct error *take_text(struct parser *parser, const char *what, struct span *text_out)
{
	struct span *rest = &parser->rest;
	if (!take_token(parser, "\"")) {
		size_t len = bare_length(*rest);
		*text_out = arena_copy(parser->texts, span_head(*rest, len));
		*rest = span_skip(*rest, len);
		return len ? NULL : expected(parser, what);
	}
	struct span content;
	if (!quoted_take(rest, &content))
		return expected(parser, "a closing quote");
	CLEANUP(buffer_deinit) struct buffer text = {0};
	quoted_decode(&text, content);
	*text_out = arena_copy(parser->texts, buffer_span(&text));
	return NULL;
}

static struct error *take_operator(struct parser *parser, enum label_test *test_out)
{
	// Backwards, since "=" starts "=~".
	for (size_t test = ARRAY_LEN(operators); test-- > 0;)
		if (take_token(parser, operators[test])) {
			*test_out = (enum label_test)test;
			return NULL;
		}
	return expected(parser, "=, !=, =~ or !~");
}

static struct error *compile_whole(struct span pattern, struct regex **regex_out)
{
	// On its own first: "a)(b" would be valid between the parentheses.
	CLEANUP(regex_destroyp) struct regex *alone = NULL;
	TRY(regex_compile(pattern, &alone));
	CLEANUP(buffer_deinit) struct buffer whole = {0};
	buffer_add_string(&whole, "^(?s:");
	buffer_add(&whole, pattern);
	buffer_add_string(&whole, ")$");
	return regex_compile(buffer_span(&whole), regex_out);
}

// Reads up to the closing brace.
static struct error *take_matchers(struct parser *parser, struct selector *selector)
{
	while (!take_token(parser, "}")) {
		struct label_matcher matcher = {0};
		TRY(take_text(parser, "a label's name", &matcher.key));
		TRY(take_operator(parser, &matcher.test));
		TRY(take_text(parser, "a value in double quotes", &matcher.value));
		if (matcher.test == TEST_MATCHES || matcher.test == TEST_MISMATCHES)
			TRY(error_wrap(compile_whole(matcher.value, &matcher.regex),
				       "invalid regex for %.*s", SPAN_ARG(matcher.key)));
		vec_push(&selector->matchers, matcher);
		if (!take_token(parser, ",") && !span_starts_with(parser->rest, "}"))
			return expected(parser, "a comma or }");
	}
	return NULL;
}

struct error *selector_parse_when(struct span text, int64_t now, struct selector *selector)
{
	selector->range = ALL_TIME;
	selector->when = span_is(span_trim(text), "latest") ? WHEN_LATEST : WHEN_RANGE;
	return selector->when == WHEN_RANGE ? times_parse_range(text, now, &selector->range) : NULL;
}

struct error *selector_parse(struct span text, int64_t now, struct selector *selector)
{
	span_strip_prefix(&text, SELECTOR_PREFIX);
	struct parser parser = {text, &selector->texts};
	selector->range = ALL_TIME;
	TRY(take_text(&parser, "a sample type such as cpu", &selector->type));
	if (take_token(&parser, "{"))
		TRY(take_matchers(&parser, selector));
	if (take_token(&parser, "@"))
		return selector_parse_when(parser.rest, now, selector);
	// A shell turns cpu{a="b",c="d"} into two words without braces.
	return parser.rest.len ? expected(&parser, "{ or @ (is the selector in single quotes?)")
			       : NULL;
}

struct error *store_labels_parse(struct span text, struct arena *texts, store_labels *labels)
{
	CLEANUP(selector_deinit) struct selector selector = {0};
	struct parser parser = {text, &selector.texts};
	TRY(take_token(&parser, "{") ? take_matchers(&parser, &selector) : expected(&parser, "{"));
	vec_for_each (matcher, &selector.matchers)
		store_labels_set(labels, arena_copy(texts, matcher->key),
				 arena_copy(texts, matcher->value));
	return NULL;
}

void selector_deinit(struct selector *selector)
{
	vec_for_each (matcher, &selector->matchers)
		regex_destroy(matcher->regex);
	vec_deinit(&selector->matchers);
	arena_deinit(&selector->texts);
}

bool selector_matches(const struct selector *selector, const store_labels *labels)
{
	vec_for_each (matcher, &selector->matchers) {
		struct span value = store_labels_get(labels, matcher->key);
		bool is_alike = matcher->regex ? regex_search(matcher->regex, value)
					       : span_equal(value, matcher->value);
		if (is_alike != (matcher->test == TEST_EQUAL || matcher->test == TEST_MATCHES))
			return false;
	}
	return true;
}

bool selector_names_label(const struct selector *selector, struct span key)
{
	vec_for_each (matcher, &selector->matchers)
		if (span_equal(matcher->key, key))
			return true;
	return false;
}

bool selector_wants_latest(const struct selector *selector)
{
	return selector->when == WHEN_LATEST ||
	       (selector->when == WHEN_UNSAID && sample_kind_of(selector->type) == SAMPLE_SNAPSHOT);
}

void selector_change_type(struct selector *selector, struct span type)
{
	selector->type = type;
	size_t kept = 0;
	vec_for_each (matcher, &selector->matchers)
		if (span_is(matcher->key, KIND_LABEL))
			regex_destroy(matcher->regex);
		else
			selector->matchers.items[kept++] = *matcher;
	selector->matchers.len = kept;
}

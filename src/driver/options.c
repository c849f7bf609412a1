#include "driver/options.h"

#include <strings.h>

#include "codec/number.h"
#include "model/units.h"

const struct option *option_named(const struct option_table *table, struct span name)
{
	vec_for_each (option, table)
		if (span_is(name, option->name))
			return option;
	return NULL;
}

static const struct option_choice *find_choice(const struct option *option, struct span name)
{
	for (const struct option_choice *choice = option->choices; choice && choice->name; choice++)
		if (span_is(name, choice->name))
			return choice;
	return NULL;
}

const struct option *option_with_choice(const struct option_table *table, struct span choice)
{
	vec_for_each (option, table)
		if (find_choice(option, choice))
			return option;
	return NULL;
}

bool option_parse_bool(const char *text, bool *value_out)
{
	static const char *const words[][2] = {
		{"false", "true"}, {"f", "t"}, {"no", "yes"}, {"n", "y"}, {"0", "1"}, {"0", ""},
	};
	for (size_t i = 0; i < ARRAY_LEN(words); i++)
		for (size_t value = 0; value < 2; value++)
			if (strcasecmp(text, words[i][value]) == 0) {
				*value_out = value;
				return true;
			}
	return false;
}

static bool parse_size(struct span text, uint64_t *bytes_out)
{
	size_t digits = 0;
	while (digits < text.len && !char_is_letter(text.data[digits]))
		digits++;
	double count;
	if (!span_to_double(span_trim(span_head(text, digits)), &count) || !(count > 0))
		return false;

	// K, KB and KiB all mean 1024 bytes.
	struct span suffix = span_skip(text, digits);
	char short_form[] = {suffix.len ? suffix.data[0] : 'b', 'b'};
	bool is_short = suffix.len == 1 || (suffix.len == 3 && suffix.data[1] == 'i');
	struct span unit = suffix.len == 0 || (short_form[0] | 0x20) == 'b' ? SPAN("b")
			   : is_short ? (struct span){short_form, 2}
				      : suffix;
	if (!units_are_convertible(unit, SPAN("b")))
		return false;
	double bytes = count * scale_apply(scale_between(unit, SPAN("b")), 1).number;
	*bytes_out = (uint64_t)MIN(bytes, 0x1p62);
	return true;
}

static struct error *set_choice(const struct option *option, int *field, const char *value)
{
	const struct option_choice *choice = find_choice(option, span_of(value));
	if (choice) {
		*field = choice->value;
		return NULL;
	}
	CLEANUP(buffer_deinit) struct buffer names = {0};
	for (choice = option->choices; choice->name; choice++)
		buffer_printf(&names, "%s%s", names.len ? ", " : "", choice->name);
	return error_new("%s: \"%s\" is not one of %s", option->name, value, buffer_string(&names));
}

static struct error *expect(bool is_valid, const struct option *option, const char *value,
			    const char *expected)
{
	return is_valid ? NULL : error_new("%s: \"%s\" is not %s", option->name, value, expected);
}

// As in -seconds=5s and -fail_above=2%.
static struct span without_unit(const struct option *option, const char *value)
{
	struct span number = span_of(value), kind = span_of(option->value_name);
	if (span_is(kind, "SECONDS") || strcmp(option->name, "seconds") == 0)
		span_strip_suffix(&number, "s");
	else if (span_is(kind, "PERCENT"))
		span_strip_suffix(&number, "%");
	return number;
}

struct error *option_set(const struct option *option, void *target, const char *value)
{
	void *field = (char *)target + option->offset;
	double real;
	switch (option->type) {
	case OPTION_BOOL:
		return expect(option_parse_bool(value, field), option, value, "true or false");
	case OPTION_INTEGER:
		return expect(span_to_i64(without_unit(option, value), field), option, value,
			      "a whole number");
	case OPTION_REAL:
		TRY(expect(span_to_double(without_unit(option, value), &real), option, value,
			   "a number"));
		*(double *)field = real;
		break;
	case OPTION_SIZE:
		return expect(parse_size(span_of(value), field), option, value,
			      "a size such as 500MB");
	case OPTION_TEXT:
		*(const char **)field = value;
		break;
	case OPTION_LIST:
		if (*value)
			vec_push((text_list *)field, value);
		break;
	case OPTION_CHOICE:
		return set_choice(option, field, value);
	}
	return NULL;
}

void option_format(const struct option *option, const void *target, struct buffer *out)
{
	const void *field = (const char *)target + option->offset;
	const text_list *list = field;
	switch (option->type) {
	case OPTION_BOOL:
		buffer_add_string(out, *(const bool *)field ? "true" : "false");
		break;
	case OPTION_INTEGER:
	case OPTION_SIZE:
		buffer_add_i64(out, *(const int64_t *)field);
		break;
	case OPTION_REAL:
		number_add_shortest(out, *(const double *)field);
		break;
	case OPTION_TEXT:
		buffer_add(out, span_of(*(const char *const *)field));
		break;
	case OPTION_LIST:
		vec_for_each (item, list)
			buffer_printf(out, "%s%s", item == list->items ? "" : ",", *item);
		break;
	case OPTION_CHOICE:
		for (const struct option_choice *choice = option->choices; choice->name; choice++)
			if (choice->value == *(const int *)field)
				buffer_add_string(out, choice->name);
		break;
	}
}

#include "object/demangle/java_name.h"

// No class's name starts with a digit, so a last part that does is an address or a hash.
static struct span without_address(struct span name)
{
	for (size_t i = name.len; i > 1; i--) {
		char c = name.data[i - 1];
		if (c != '/' && c != '.' && c != '+')
			continue;
		if (i == name.len || !char_is_digit(name.data[i]))
			break;
		name.len = i - 1;
	}
	return name;
}

static struct span without_lambda_number(struct span name)
{
	struct span stem = name;
	while (stem.len && char_is_digit(stem.data[stem.len - 1]))
		stem.len--;
	return span_ends_with(stem, "$$Lambda$") ? span_head(stem, stem.len - 1) : name;
}

void java_name_add(struct buffer *out, struct span class_name, struct span method)
{
	struct span rest = without_lambda_number(without_address(class_name));
	for (struct span part; span_next_field(&rest, '/', &part);) {
		buffer_add(out, part);
		buffer_add_char(out, '.');
	}
	buffer_add(out, method);
}

void java_name_add_printed(struct buffer *out, struct span printed)
{
	// A method's name holds neither a dot nor a slash.
	size_t dot = span_find_last_char(printed, '.');
	struct span class_name = without_address(span_head(printed, dot == NOT_FOUND ? 0 : dot));
	class_name = span_skip(class_name, span_find_last_char(class_name, '/') + 1);
	java_name_add(out, class_name, span_skip(printed, dot + 1));
}

#include "ingest/form.h"

#include <strings.h>

#include "base/memory.h"

enum { MAX_BOUNDARY_BYTES = 200 };

static bool is_word(struct span text, const char *word)
{
	text = span_trim(text);
	return text.len == strlen(word) && strncasecmp(text.data, word, text.len) == 0;
}

// Of a header's value such as `form-data; name="profile"`.
static struct span parameter_of(struct span header, const char *name)
{
	for (struct span parameter, key, value; span_next_field(&header, ';', &parameter);) {
		if (!span_cut(parameter, "=", &key, &value) || !is_word(key, name))
			continue;
		value = span_trim(value);
		if (span_strip_prefix(&value, "\""))
			span_strip_suffix(&value, "\"");
		return value;
	}
	return SPAN("");
}

static struct error *take_part(struct span part, struct form_field *fields, size_t count)
{
	struct span head, content, name = {0};
	if (!span_cut(part, "\r\n\r\n", &head, &content))
		return error_new("a part of the form has no empty line after its headers");
	for (struct span line, key, value; span_next_line(&head, &line);)
		if (span_cut(line, ":", &key, &value) && is_word(key, "Content-Disposition"))
			name = parameter_of(value, "name");
	for (struct form_field *field = fields; field < fields + count; field++) {
		if (!span_is(name, field->name))
			continue;
		if (field->content.data)
			return error_new("the form has two fields named %s", field->name);
		field->content = content.len ? content : SPAN("");
	}
	return NULL;
}

struct error *form_read(struct span content_type, struct span body, struct form_field *fields,
			size_t count)
{
	struct span boundary = parameter_of(content_type, "boundary"), part;
	if (boundary.len == 0 || boundary.len > MAX_BOUNDARY_BYTES)
		return error_new("the Content-Type names no valid boundary");
	AUTO_FREE char *delimiter = memory_printf("\r\n--%.*s", SPAN_ARG(boundary));
	if (!span_strip_prefix(&body, delimiter + 2) && !span_cut(body, delimiter, &part, &body))
		return error_new("the form lacks its boundary");
	while (!span_starts_with(body, "--")) {
		if (!span_cut(body, delimiter, &part, &body))
			return error_new("the form is cut off");
		TRY(take_part(part, fields, count));
	}
	return NULL;
}

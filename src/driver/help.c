#include "driver/help.h"

#include "report/table.h"

enum { NAME_COLUMNS = 26 };

// `value_name` may be NULL.
static void add_entry(struct buffer *out, enum help_style style, const char *name,
		      const char *joint, const char *value_name, const char *help)
{
	AUTO_FREE char *usage =
		memory_printf("%s%s%s%s", style == HELP_FLAGS ? "-" : "", name,
			      value_name ? joint : "", value_name ? value_name : "");
	buffer_printf(out, "  %-*s %s\n", NAME_COLUMNS, usage, help);
}

void help_list_reports(enum help_style style, struct buffer *out)
{
	const struct report_type *type;
	for (size_t i = 0; (type = report_type_at(i)); i++)
		add_entry(out, style, type->name, style == HELP_FLAGS ? "=" : " ",
			  type->takes_pattern ? "REGEX" : NULL, type->help);
}

void help_list_options(const struct option_table *table, enum help_style style, struct buffer *out)
{
	const char *group = NULL;
	vec_for_each (option, table) {
		if (style == HELP_SHELL && !option->is_variable)
			continue;
		if (option->group && !span_is(span_of(group), option->group))
			buffer_printf(out, "\n%s:\n", option->group);
		group = option->group;
		for (const struct option_choice *choice = option->choices; choice && choice->name;
		     choice++)
			add_entry(out, style, choice->name, "", NULL, choice->help);
		if (!option->choices)
			add_entry(out, style, option->name, "=", option->value_name, option->help);
	}
}

#include "driver/help.h"

#include "report/registry.h"

enum { TERM_COLUMNS = 26 };

void help_add_entry(struct buffer *out, const char *term, const char *meaning)
{
	buffer_printf(out, "  %-*s %s\n", TERM_COLUMNS, term, meaning);
}

void help_list_reports(struct buffer *out)
{
	const struct report_type *type;
	for (size_t i = 0; (type = report_type_at(i)); i++) {
		AUTO_FREE char *usage =
			memory_printf("%s%s", type->name, type->takes_pattern ? " REGEX" : "");
		help_add_entry(out, usage, type->help);
	}
}

void help_list_variables(struct buffer *out)
{
	const char *group = NULL;
	vec_for_each (option, &options_table) {
		if (!option->is_variable)
			continue;
		if (option->group != group)
			buffer_printf(out, "\n%s:\n", option->group);
		group = option->group;
		AUTO_FREE char *usage =
			memory_printf("%s%s%s", option->name, option->value_name ? "=" : "",
				      option->value_name ? option->value_name : "");
		help_add_entry(out, usage, option->help);
		for (const struct option_choice *choice = option->choices; choice && choice->name;
		     choice++)
			help_add_entry(out, choice->name, choice->help);
	}
}

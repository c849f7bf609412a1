#include "shell/explain.h"

#include "driver/help.h"
#include "report/registry.h"
#include "shell/statement.h"

enum { NAMES_WIDTH = 27 };

static const char modifiers[] =
	"Words after a report apply to that report only:\n"
	"  N                          Show at most N nodes; 0 shows all\n"
	"  -cum                       Sort by cumulative value\n"
	"  REGEX                      Keep only the stacks that match (for tags: the labels)\n"
	"  -REGEX                     Drop the stacks that match\n"
	"  > FILE                     Write the report to a file\n"
	"  | COMMAND                  Pipe the report to a command\n";

static const char sample_types[] =
	"  TYPE                       Show this sample type; `o` lists them under sample_index\n"
	"  total_TYPE, mean_TYPE      The same, and turn mean off or on\n";

// A line for each kind of command, or only for that which has the given name.
static bool list_builtins(const char *only, struct buffer *out)
{
	bool has_found = false;
	for (size_t i = 0; statement_builtin_at(i);) {
		const char *help = statement_builtin_at(i)->help;
		CLEANUP(buffer_deinit) struct buffer names = {0};
		bool is_wanted = !only;
		do {
			const char *name = statement_builtin_at(i++)->name;
			buffer_printf(&names, "%s%s", names.len ? ", " : "", name);
			is_wanted = is_wanted || strcmp(name, only) == 0;
		} while (statement_builtin_at(i) && !statement_builtin_at(i)->help);
		if (is_wanted)
			buffer_printf(out, "  %-*s%s\n", NAMES_WIDTH, buffer_string(&names), help);
		has_found |= is_wanted;
	}
	return has_found;
}

static void explain_all(struct buffer *out)
{
	buffer_add_string(out, "Reports:\n");
	help_list_reports(out);
	help_list_variables(out);
	buffer_add_string(out, "\nOther commands:\n");
	list_builtins(NULL, out);
	buffer_printf(out, "%s\n%s", sample_types, modifiers);
}

static void explain_report(const struct report_type *type, struct buffer *out)
{
	buffer_printf(out, "%s%s [N] [-cum] [REGEX]... [-REGEX]... [> FILE] [| COMMAND]\n",
		      type->name, type->takes_pattern ? " PATTERN" : "");
	buffer_printf(out, "  %s\n\n%s", type->help, modifiers);
}

static void explain_option(const struct option *option, struct buffer *out)
{
	const char *value = option->type == OPTION_BOOL ? "true|false" : option->value_name;
	buffer_printf(out, "%s=%s\n  %s\n", option->name, value ? value : "CHOICE", option->help);
	for (const struct option_choice *choice = option->choices; choice && choice->name; choice++)
		buffer_printf(out, "    %-*s%s\n", NAMES_WIDTH - 2, choice->name, choice->help);
	if (!option->is_variable)
		buffer_add_string(out, "  It can only be given on the command line.\n");
}

struct error *explain_topic(const char *topic, struct buffer *out)
{
	const struct report_type *type = report_type_named(span_of(topic));
	const struct option *option = statement_option_meant_by(span_of(topic));
	if (!*topic)
		explain_all(out);
	else if (type)
		explain_report(type, out);
	else if (option)
		explain_option(option, out);
	else if (!list_builtins(topic, out))
		return error_new("there is no command or option \"%s\"; type help for a list",
				 topic);
	return NULL;
}

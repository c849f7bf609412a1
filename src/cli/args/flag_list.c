#include "cli/args/flag_list.h"

#include "cli/args/shorthands.h"
#include "report/registry.h"

static const struct option_choice shells[] = {{"bash"}, {"zsh"}, {0}};

static const char program[] = "Program";

static const struct listed_flag program_flags[] = {
	{program, "help", NULL, "Give an overview; -help=TOPIC explains one thing"},
	{program, "version", NULL, "Print the version"},
	{program, "manual", NULL, "Print the manual page"},
	{program, "completion", "SHELL", "Print the completion script for bash or zsh", shells},
};

static void add_options(struct flag_list *list, const struct option_table *table)
{
	vec_for_each (option, table) {
		vec_push(&list->flags,
			 (struct listed_flag){option->group, option->name, option->value_name,
					      option->help, option->choices});
		for (const struct option_choice *choice = option->choices; choice && choice->name;
		     choice++)
			vec_push(&list->flags, (struct listed_flag){option->group, choice->name,
								    NULL, choice->help});
	}
}

static void add_reports(struct flag_list *list)
{
	const struct report_type *type;
	for (size_t i = 0; (type = report_type_at(i)); i++)
		vec_push(&list->flags,
			 (struct listed_flag){"Reports", type->name,
					      type->takes_pattern ? "REGEX" : NULL, type->help});
}

static void add_shorthands(struct flag_list *list)
{
	for (size_t i = 0; i < ARRAY_LEN(shorthands); i++) {
		const struct shorthand *shorthand = &shorthands[i];
		char *help = memory_printf("Short for -sample_index=%s%s", shorthand->sample_type,
					   shorthand->is_mean ? " -mean" : "");
		vec_push(&list->made_texts, help);
		vec_push(&list->flags,
			 (struct listed_flag){"Shorthands", shorthand->name, NULL, help});
	}
}

struct flag_list flag_list_of(const struct command *command)
{
	struct flag_list list = {0};
	if (command) {
		add_options(&list, command->options);
		return list;
	}
	add_reports(&list);
	add_options(&list, &options_table);
	add_shorthands(&list);
	vec_append(&list.flags, program_flags, ARRAY_LEN(program_flags));
	return list;
}

const struct listed_flag *flag_list_find(const struct flag_list *list, struct span name)
{
	vec_for_each (flag, &list->flags)
		if (span_is(name, flag->name))
			return flag;
	return NULL;
}

void flag_list_deinit(struct flag_list *list)
{
	vec_deinit(&list->flags);
	string_vec_deinit(&list->made_texts);
}

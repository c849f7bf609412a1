// cli/args/flag_list.h: all flags of one command, gathered from the tables for the manual and
// completion.
#pragma once

#include "base/file.h"
#include "cli/cmd/commands.h"

struct listed_flag {
	const char *group; // Or NULL.
	const char *name;
	const char *value_name; // NULL for a flag that takes none.
	const char *help;
	const struct option_choice *choices; // Or NULL.
};

struct flag_list {
	VEC(struct listed_flag) flags;
	string_vec made_texts;
};

// NULL stands for the main command.
struct flag_list flag_list_of(const struct command *command);
void flag_list_deinit(struct flag_list *list);

// NULL for an unknown name.
const struct listed_flag *flag_list_find(const struct flag_list *list, struct span name);

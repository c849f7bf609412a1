#include "cli/cmd/commands.h"

#include "cli/cmd/collect.h"
#include "cli/cmd/record.h"
#include "cli/cmd/serve.h"
#include "cli/cmd/store.h"

static const struct command *const commands[] = {&record_command, &collect_command, &serve_command,
						 &store_command};

const struct command *command_at(size_t index)
{
	return index < ARRAY_LEN(commands) ? commands[index] : NULL;
}

const struct command *command_named(const char *name)
{
	const struct command *command;
	for (size_t i = 0; (command = command_at(i)); i++)
		if (strcmp(name, command->name) == 0)
			break;
	return command;
}

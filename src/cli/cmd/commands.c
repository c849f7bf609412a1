#include "cli/cmd/commands.h"

#include <unistd.h>

#include "base/file.h"
#include "cli/cmd/collect.h"
#include "cli/cmd/record.h"
#include "cli/cmd/store.h"
#include "cli/help/usage.h"

static const struct command *const commands[] = {&record_command, &collect_command, &store_command};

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

struct error *command_print(struct span text)
{
	int failure = file_write_all(STDOUT_FILENO, text);
	return failure ? error_errno(failure, "cannot write to standard output") : NULL;
}

struct error *command_print_help(const struct command *command)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	usage_write(command, &text);
	return command_print(buffer_span(&text));
}

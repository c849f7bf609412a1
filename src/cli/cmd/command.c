#include "cli/cmd/command.h"

#include <unistd.h>

#include "base/file.h"

struct error *command_print(struct span text)
{
	int failure = file_write_all(STDOUT_FILENO, text);
	return failure ? error_errno(failure, "cannot write to standard output") : NULL;
}

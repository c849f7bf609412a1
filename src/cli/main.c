#include <malloc.h>
#include <signal.h>
#include <unistd.h>

#include "cli/cmd/show.h"

static void on_lost_mapping(UNUSED int signal_number)
{
	static const char message[] = "stacktop: a file was cut short while it was being read\n";
	UNUSED ssize_t written = write(STDERR_FILENO, message, sizeof(message) - 1);
	_exit(STATUS_ERROR);
}

// With a handler, unlike when it is ignored, the programs that we start get the default back.
static void on_file_too_large(UNUSED int signal_number)
{
}

static void prepare_process(void)
{
	signal(SIGBUS, on_lost_mapping);
	signal(SIGXFSZ, on_file_too_large); // So that the write fails, and is reported.

	// Blocks that are freed for each of many inputs are reused, not faulted in again. Large
	// ones have a mapping of their own, so that they grow without a copy and go back when
	// freed.
	mallopt(M_MMAP_THRESHOLD, 2 << 20);
	mallopt(M_TRIM_THRESHOLD, 16 << 20);
	mallopt(M_TOP_PAD, 1 << 20);
}

int main(int argc, char **argv)
{
	prepare_process();
	CLEANUP(diag_deinit) struct diag diag = {.stream = stderr};
	const struct command *command = argc > 1 ? command_named(argv[1]) : NULL;
	int status = STATUS_DONE;
	struct error *err = command ? command->run(argv + 2, &diag, &status)
				    : show_run(argv + (argc > 0), &diag, &status);
	if (!err)
		return status;
	diag_fail(&diag, err);
	return STATUS_ERROR;
}

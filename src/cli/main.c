#include <malloc.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "cli/args/flag_list.h"
#include "cli/args/suggestions.h"
#include "cli/cmd/show.h"
#include "cli/help/usage.h"

static void on_lost_mapping(UNUSED int signal_number)
{
	static const char message[] = "stacktop: a file was cut short while it was being read\n";
	static atomic_flag is_reported = ATOMIC_FLAG_INIT;
	while (atomic_flag_test_and_set(&is_reported)) // Another thread is about to exit.
		pause();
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

// Finds -help and unknown flags, whose answers need the tables of all commands.
static struct error *scan_flags(const struct command *command, char **words, const char **topic_out)
{
	CLEANUP(flag_list_deinit) struct flag_list list = flag_list_of(command);
	for (; *words && strcmp(*words, "--") != 0; words++) {
		struct span name = span_of(*words), value;
		bool is_flag = name.len > 1 && span_strip_prefix(&name, "-");
		if (!is_flag && command && command->takes_command)
			break;
		if (!is_flag)
			continue;
		span_strip_prefix(&name, "-");
		bool has_value = span_cut(name, "=", &name, &value);
		const struct listed_flag *flag = flag_list_find(&list, name);
		if (span_is(name, "h") || span_is(name, "help"))
			*topic_out = has_value ? value.data : "";
		else if (!flag)
			return suggestions_unknown_flag(command, name);
		else if (flag->value_name && !has_value && words[1])
			words++;
	}
	return NULL;
}

// NULL stands for the main command.
static struct error *run(const struct command *command, char **words, struct diag *diag,
			 int *status_out)
{
	if (!command)
		TRY(suggestions_check_words(words));
	const char *topic = NULL;
	TRY(scan_flags(command, words, &topic));
	if (!topic)
		return (command ? command->run : show_run)(words, diag, status_out);
	CLEANUP(buffer_deinit) struct buffer help = {0};
	TRY(usage_write(command, topic, &help));
	return command_print(buffer_span(&help));
}

int main(int argc, char **argv)
{
	prepare_process();
	CLEANUP(diag_deinit) struct diag diag = {.stream = stderr};
	const struct command *command = argc > 1 ? command_named(argv[1]) : NULL;
	int status = STATUS_DONE;
	struct error *err = run(command, argv + (command ? 2 : argc > 0), &diag, &status);
	if (!err)
		return status;
	diag_fail(&diag, err);
	return STATUS_ERROR;
}

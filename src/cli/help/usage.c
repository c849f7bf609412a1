#include "cli/help/usage.h"

#include "cli/args/flag_list.h"
#include "driver/help.h"

static const char introduction[] =
	"\n"
	"Shows where time, memory and waiting go. With no report it opens a shell, and with\n"
	"-http=: the web interface. Several sources are added up. A SOURCE is one of:\n"
	"  FILE, FOLDER or -          A profile or a stack dump, in any format that stacktop knows\n"
	"  URL or HOST:PORT/PATH      A running server, such as localhost:6060/debug/pprof/heap\n"
	"  pid:N or pid:N/cpu         A running process: its wall or CPU time, for -seconds\n"
	"  store:TYPE{K=\"V\"}@FROM..TO Profiles that stacktop collect has stored\n";

const struct term usage_environment[] = {
	{"PPROF_BINARY_PATH", "Folders with binaries and debug files; ~/pprof/binaries if unset"},
	{"PPROF_TMPDIR", "Where copies of fetched profiles are saved; ~/pprof if unset"},
	{"DEBUGINFOD_URLS", "Servers to ask for debug files; none is asked if unset"},
	{"BROWSER", "The command that opens a page"},
	{"XDG_STATE_HOME",
	 "The shell's history is stacktop/history in it; ~/.local/state if unset"},
	{"NO_COLOR", "Turns off colour and progress bars"},
	{0},
};

const struct term usage_statuses[] = {
	{"0", "Done, even if only some of the sources could be read"},
	{"1", "The total or a function grew by more than -fail_above allows"},
	{"2", "An error"},
	{"other", "record passes on the status of its command"},
	{0},
};

static void add_terms(struct buffer *out, const char *heading, const struct term *terms)
{
	buffer_printf(out, "\n%s:\n", heading);
	for (const struct term *term = terms; term->name; term++)
		help_add_entry(out, term->name, term->meaning);
}

static void add_flags(struct buffer *out, const struct command *command)
{
	CLEANUP(flag_list_deinit) struct flag_list list = flag_list_of(command);
	const char *group = NULL;
	vec_for_each (flag, &list.flags) {
		const char *heading = flag->group ? flag->group : "Options";
		if (!span_is(span_of(group), heading))
			buffer_printf(out, "\n%s:\n", heading);
		group = heading;
		AUTO_FREE char *usage =
			memory_printf("-%s%s%s", flag->name, flag->value_name ? "=" : "",
				      flag->value_name ? flag->value_name : "");
		help_add_entry(out, usage, flag->help);
	}
}

void usage_write(const struct command *command, struct buffer *out)
{
	if (command) {
		buffer_printf(out, "usage: stacktop %s %s\n\n%s\n", command->name, command->usage,
			      command->help);
		add_flags(out, command);
		return;
	}
	buffer_add_string(out, "usage: stacktop [REPORT] [OPTION]... [BINARY]... SOURCE...\n");
	for (size_t i = 0; (command = command_at(i)); i++)
		buffer_printf(out, "       stacktop %s %s\n", command->name, command->usage);
	buffer_add_string(out, introduction);
	add_flags(out, NULL);
	add_terms(out, "Environment", usage_environment);
	add_terms(out, "Exit status", usage_statuses);
}

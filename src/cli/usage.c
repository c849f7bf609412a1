#include "cli/usage.h"

#include "cli/show.h"
#include "driver/help.h"

static const char introduction[] =
	"\n"
	"Shows where time, memory and waiting go. With no report it opens a shell, and with\n"
	"-http=: the web interface. Several sources are added up. A SOURCE is one of:\n"
	"  FILE, FOLDER or -          A profile or a stack dump, in any format that stacktop knows\n"
	"  URL or HOST:PORT/PATH      A running server, such as localhost:6060/debug/pprof/heap\n"
	"  pid:N                      A running process, recorded for -seconds\n"
	"  store:TYPE{K=\"V\"}@FROM..TO Profiles that stacktop collect has stored\n"
	"\n"
	"Reports:\n";

static const char closing[] =
	"\n"
	"This program:\n"
	"  -help, -version            This text, or the version\n"
	"  -manual                    The manual page, for man -l -\n"
	"  -completion=SHELL          The completion script for bash or zsh\n"
	"\n"
	"Environment:\n"
	"  PPROF_BINARY_PATH          Folders with binaries and debug files; ~/pprof/binaries\n"
	"  PPROF_TMPDIR               Where fetched profiles are saved; ~/pprof\n"
	"  DEBUGINFOD_URLS            Servers to ask for debug files\n"
	"  BROWSER                    The browser to open\n"
	"\n"
	"Exit status: 0 done, 1 a regression under -fail_above, 2 an error.\n";

void usage_write(struct buffer *out)
{
	buffer_add_string(out, "usage: stacktop [REPORT] [OPTION]... [BINARY] SOURCE...\n");
	const struct command *command;
	for (size_t i = 0; (command = command_at(i)); i++)
		buffer_printf(out, "       stacktop %s %s\n", command->name, command->usage);
	buffer_add_string(out, introduction);
	help_list_reports(HELP_FLAGS, out);
	help_list_options(&options_table, HELP_FLAGS, out);

	buffer_add_string(out, "\nShorthands:\n");
	const struct shorthand *shorthand;
	for (size_t i = 0; (shorthand = show_shorthand_at(i)); i++)
		buffer_printf(out, "  -%-25s -sample_index=%s%s\n", shorthand->name,
			      shorthand->sample_type, shorthand->is_mean ? " -mean" : "");
	buffer_add_string(out, closing);
}

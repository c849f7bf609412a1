#include "cli/help/manual.h"

#include "cli/args/flag_list.h"
#include "cli/help/usage.h"

static const char opening[] =
	".TH STACKTOP 1 \"\" \"stacktop " STACKTOP_VERSION "\" \"User Commands\"\n"
	".nh\n"
	".ad l\n"
	".SH NAME\n"
	"stacktop \\- show where time, memory and waiting go\n"
	".SH SYNOPSIS\n"
	".B stacktop\n"
	"[REPORT] [OPTION]... [BINARY]... SOURCE...\n";

static const char description[] =
	".SH DESCRIPTION\n"
	"stacktop reads stacks from profiles, stack dumps, servers and running processes, adds\n"
	"them up, and shows them in a report. It takes the flags of pprof and prints the same\n"
	"reports. With no report it opens a shell, where\n"
	".B help\n"
	"lists the commands.\n"
	".PP\n"
	"A SOURCE is a file, a folder, \\- for standard input, a URL,\n"
	".BI pid: N\n"
	"for a running process (add /cpu for its CPU time), or a query that starts with\n"
	".BR store: .\n"
	"A format is told from the content. BINARY is a profiled program or library, if the profile does\n"
	"not lead to it.\n"
	".PP\n"
	"A flag starts with one dash or two, and may follow the sources. A switch is turned off\n"
	"with =false. A REGEX has the syntax of RE2, and matches anywhere in a name.\n"
	".SH OPTIONS\n";

static const struct term examples[] = {
	{"stacktop -top cpu.pb.gz", "The functions that cost most"},
	{"stacktop -http=: localhost:6060/debug/pprof/heap", "A Go server's heap, in the browser"},
	{"stacktop -top -diff_base=before.pb.gz after.pb.gz", "What changed between two profiles"},
	{"stacktop record -pid=1234", "Where a process runs and waits, until Ctrl-C"},
	{"stacktop -proto -output=all.pb.gz profiles/", "Merge a folder of profiles"},
	{0},
};

static const char closing[] = ".SH SEE ALSO\n"
			      "The full manual is installed in share/doc/stacktop/docs.\n";

// Left alone, roff would take some of these for markup, and set others in ways that no shell reads.
static void add_text(struct buffer *out, const char *text)
{
	static const char *const escapes[128] = {
		['\\'] = "\\e", ['-'] = "\\-", ['\''] = "\\(aq", ['"'] = "\\(dq", ['~'] = "\\(ti",
	};
	if (text[0] == '.')
		buffer_add_string(out, "\\&");
	for (; *text; text++) {
		unsigned char c = (unsigned char)*text;
		if (c < ARRAY_LEN(escapes) && escapes[c])
			buffer_add_string(out, escapes[c]);
		else
			buffer_add_char(out, *text);
	}
}

// `markup` comes before the text.
static void add_line(struct buffer *out, const char *markup, const char *text)
{
	buffer_add_string(out, markup);
	add_text(out, text);
	buffer_add_char(out, '\n');
}

static void add_section(struct buffer *out, const char *title, const struct term *terms)
{
	add_line(out, ".SH ", title);
	for (const struct term *term = terms; term->name; term++) {
		add_line(out, ".TP\n.B ", term->name);
		add_line(out, "", term->meaning);
	}
}

static void add_flags(struct buffer *out, const struct command *command)
{
	CLEANUP(flag_list_deinit) struct flag_list list = flag_list_of(command);
	const char *group = NULL;
	vec_for_each (flag, &list.flags) {
		if (!command && flag->group && !span_is(span_of(group), flag->group))
			add_line(out, ".SS ", flag->group);
		group = flag->group;
		buffer_printf(out, ".TP\n\\fB\\-%s\\fR", flag->name);
		if (flag->value_name) {
			buffer_add_string(out, "=\\fI");
			add_text(out, flag->value_name);
		}
		add_line(out, "\\fR\n", flag->help);
	}
}

void manual_write(struct buffer *out)
{
	const struct command *command;
	buffer_add_string(out, opening);
	for (size_t i = 0; (command = command_at(i)); i++) {
		add_line(out, ".br\n.B stacktop ", command->name);
		add_line(out, "", command->usage);
	}
	buffer_add_string(out, description);
	add_flags(out, NULL);
	for (size_t i = 0; (command = command_at(i)); i++) {
		add_line(out, i ? ".SS stacktop " : ".SH COMMANDS\n.SS stacktop ", command->name);
		add_line(out, "", command->help);
		add_flags(out, command);
	}
	add_section(out, "EXAMPLES", examples);
	add_section(out, "ENVIRONMENT", usage_environment);
	add_section(out, "EXIT STATUS", usage_statuses);
	buffer_add_string(out, closing);
}

#include "cli/help/usage.h"

#include <ctype.h>
#include <strings.h>

#include "cli/args/flag_list.h"
#include "driver/help.h"

enum { SCREEN_COLUMNS = 80, LIST_INDENT = 9 };

static const char synopsis[] = "usage: stacktop [REPORT] [OPTION]... [BINARY]... SOURCE...\n";

static const char overview[] =
	"Shows where time, memory and waiting go. With no report it opens a shell.\n"
	"\n"
	"  stacktop -top cpu.pb.gz                 The functions that cost most\n"
	"  stacktop -http=: localhost:6060         A Go server, in the browser\n"
	"  stacktop -topdown pid:1234              Where a process runs and waits\n"
	"  stacktop -stacks dump.txt               Why it hangs\n"
	"  stacktop -compare -diff_base=OLD NEW    What changed\n"
	"\n";

static const char sources[] =
	"Several sources are added up. A SOURCE is one of:\n"
	"  FILE, FOLDER or -          A profile, a stack dump or a core file, in any known format\n"
	"  URL or HOST:PORT/PATH      A running server, such as localhost:6060/debug/pprof/heap\n"
	"  pid:N[/cpu|/now]           A running process: wall or CPU time for -seconds, or one look\n"
	"  pid:all[/cpu]              Many, also those that start later; or pid:name=REGEX, pid:cgroup=PATH\n"
	"  store:TYPE{K=\"V\"}@FROM..TO Profiles that stacktop collect has stored\n";

const struct term usage_environment[] = {
	{"PPROF_BINARY_PATH", "Folders with binaries and debug files; ~/pprof/binaries if unset"},
	{"PPROF_TMPDIR", "Where copies of fetched profiles are saved; ~/pprof if unset"},
	{"DEBUGINFOD_URLS", "Servers to ask for debug files; none is asked if unset"},
	{"BROWSER", "The command that opens a page"},
	{"PAGER", "The command that shows a long report on a terminal; less if unset"},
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
	buffer_printf(out, "%s%s:\n", out->len ? "\n" : "", heading);
	for (const struct term *term = terms; term->name; term++)
		help_add_entry(out, term->name, term->meaning);
}

static const char *heading_of(const struct listed_flag *flag)
{
	return flag->group ? flag->group : "Options";
}

// A group is asked for by the first word of its heading.
static struct span topic_of(const struct listed_flag *flag)
{
	return span_head(span_of(heading_of(flag)), strcspn(heading_of(flag), " "));
}

static bool is_about(const struct listed_flag *flag, const char *topic)
{
	struct span group = topic_of(flag);
	return strcmp(topic, flag->name) == 0 ||
	       (strlen(topic) == group.len && strncasecmp(topic, group.data, group.len) == 0);
}

// Those of the topic, or with NULL all.
static void add_flags(struct buffer *out, const struct command *command, const char *topic)
{
	CLEANUP(flag_list_deinit) struct flag_list list = flag_list_of(command);
	const char *group = NULL;
	const struct option_choice *choices = NULL; // They follow their option in the list.
	vec_for_each (flag, &list.flags) {
		bool is_choice = choices && choices->help;
		if (topic && !is_about(flag, topic) && !is_choice)
			continue;
		choices = is_choice ? choices + 1 : flag->choices;
		const char *heading = topic && command ? command->name : heading_of(flag);
		if (!span_is(span_of(group), heading))
			buffer_printf(out, "%s%s:\n", out->len ? "\n" : "", heading);
		group = heading;
		AUTO_FREE char *usage =
			memory_printf("-%s%s%s", flag->name, flag->value_name ? "=" : "",
				      flag->value_name ? flag->value_name : "");
		help_add_entry(out, usage, flag->help);
	}
}

static void add_command(struct buffer *out, const struct command *command)
{
	buffer_printf(out, "%susage: stacktop %s %s\n\n%s\n", out->len ? "\n" : "", command->name,
		      command->usage, command->help);
	add_flags(out, command, NULL);
}

// Adds to a list of words that wraps at the edge of the screen.
static void add_word(struct buffer *out, const char *prefix, struct span word)
{
	const char *line = memrchr(out->data, '\n', out->len);
	if ((size_t)(out->data + out->len - line) + strlen(prefix) + word.len >= SCREEN_COLUMNS)
		buffer_printf(out, "\n%*s", LIST_INDENT, "");
	buffer_printf(out, " %s%c%.*s", prefix, tolower(word.data[0]),
		      SPAN_ARG(span_skip(word, 1)));
}

static void add_overview(struct buffer *out)
{
	CLEANUP(flag_list_deinit) struct flag_list list = flag_list_of(NULL);
	buffer_printf(out, "%s%s%-*s", synopsis, overview, LIST_INDENT, "Reports:");
	vec_for_each (flag, &list.flags)
		if (is_about(flag, "reports"))
			add_word(out, "-", span_of(flag->name));
	buffer_printf(out, "\n%-*s", LIST_INDENT, "Commands:");
	for (size_t i = 0; command_at(i); i++)
		add_word(out, "", span_of(command_at(i)->name));
	buffer_printf(
		out,
		"\n\n-help=TOPIC explains a report, an option, a command, or one of these:\n%*s",
		LIST_INDENT, "");
	vec_for_each (flag, &list.flags)
		if (flag == list.flags.items || !span_equal(topic_of(flag), topic_of(flag - 1)))
			add_word(out, "", topic_of(flag));
	add_word(out, "", SPAN("environment"));
	add_word(out, "", SPAN("status"));
	add_word(out, "", SPAN("all"));
	buffer_add_char(out, '\n');
}

static void add_topic(struct buffer *out, const char *topic)
{
	bool is_all = strcmp(topic, "all") == 0;
	if (is_all)
		buffer_printf(out, "%s\n", synopsis);
	if (is_all || strcmp(topic, "sources") == 0)
		buffer_add_string(out, sources);
	add_flags(out, NULL, is_all ? NULL : topic);
	bool is_answered = out->len;
	const struct command *command;
	for (size_t i = 0; (command = command_at(i)); i++)
		if (is_all || strcmp(topic, command->name) == 0)
			add_command(out, command);
		else if (!is_answered)
			add_flags(out, command, topic);
	if (is_all || strcmp(topic, "environment") == 0)
		add_terms(out, "Environment", usage_environment);
	if (is_all || strcmp(topic, "status") == 0)
		add_terms(out, "Exit status", usage_statuses);
}

struct error *usage_write(const struct command *command, const char *topic, struct buffer *out)
{
	topic += strspn(topic, "-");
	if (command && *topic)
		add_flags(out, command, topic);
	else if (command)
		add_command(out, command);
	else if (!*topic)
		add_overview(out);
	if (!out->len)
		add_topic(out, topic);
	return out->len ? NULL
			: error_new("-help has no topic \"%s\"; -help alone lists them", topic);
}

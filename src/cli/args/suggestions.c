#include "cli/args/suggestions.h"

#include <unistd.h>

#include "base/spelling.h"
#include "cli/args/flag_list.h"

// NULL stands for the main command, here and below. The flags' names are static.
static struct span nearest_flag(const struct command *command, struct span name)
{
	CLEANUP(flag_list_deinit) struct flag_list list = flag_list_of(command);
	struct spelling spelling = {name, .completes = true};
	vec_for_each (flag, &list.flags)
		spelling_offer(&spelling, span_of(flag->name));
	spelling_offer(&spelling, SPAN("help"));
	return spelling.nearest;
}

static bool has_flag(const struct command *command, struct span name)
{
	return name.len && span_equal(nearest_flag(command, name), name);
}

static char *explain_flag(const struct command *command, struct span name)
{
	if (span_is(name, "pid"))
		return memory_string("name a process as the source pid:N, or use stacktop record");
	if (has_flag(NULL, name))
		return memory_printf("it is for reports, as in: stacktop -%.*s ... SOURCE",
				     SPAN_ARG(name));
	const struct command *other;
	for (size_t i = 0; (other = command_at(i)); i++)
		if (has_flag(other, name))
			return memory_printf("it belongs after stacktop %s", other->name);
	struct span nearest = nearest_flag(command, name);
	return nearest.len ? memory_printf("did you mean -%.*s?", SPAN_ARG(nearest))
			   : memory_string("-help lists them");
}

struct error *suggestions_unknown_flag(const struct command *command, struct span name)
{
	AUTO_FREE char *advice = explain_flag(command, name);
	return error_new("there is no flag -%.*s; %s", SPAN_ARG(name), advice);
}

static struct error *check_subcommand(const char *word)
{
	struct spelling spelling = {span_of(word)};
	const struct command *command;
	for (size_t i = 0; !strpbrk(word, "-.:/") && (command = command_at(i)); i++)
		spelling_offer(&spelling, span_of(command->name));
	return spelling.nearest.len ? error_new("%s: no such file or command; did you mean %.*s?",
						word, SPAN_ARG(spelling.nearest))
				    : NULL;
}

struct error *suggestions_check_words(char **words)
{
	for (char **word = words; *word; word++) {
		struct span name = span_head(span_of(*word), strcspn(*word, "="));
		bool has_long_dash =
			span_strip_prefix(&name, "\u2013") || span_strip_prefix(&name, "\u2014");
		bool may_be_command = word == words && **word != '-';
		if (!(has_long_dash || may_be_command) || access(*word, F_OK) == 0)
			continue;
		if (has_flag(NULL, name))
			return error_new("%s: no such file; did you mean -%.*s, with a plain dash?",
					 *word, SPAN_ARG(name));
		TRY(check_subcommand(*word));
	}
	return NULL;
}

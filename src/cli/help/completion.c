#include "cli/help/completion.h"

#include "cli/args/flag_list.h"

// Each script sets `flags` and `subcommands` in a `case` on the first word, and then completes.
struct dialect {
	const char *name;
	const char *opening, *closing;
	void (*add_flag)(struct buffer *out, const struct listed_flag *flag);
};

static const char bash_opening[] = "_stacktop() {\n"
				   "\tlocal flags subcommands=() actions=()\n"
				   "\tcase ${COMP_WORDS[1]} in\n";

// Bash breaks words at "=", so the word is taken from the line. With no reply it offers files.
static const char bash_closing[] =
	"\tesac\n"
	"\tlocal word=${COMP_LINE:0:COMP_POINT} flag\n"
	"\tword=${word##* }\n"
	"\tCOMPREPLY=()\n"
	"\tif [[ ${COMP_WORDS[1]} == record && ${COMP_LINE:0:COMP_POINT} == *' -- '* ]]; then\n"
	"\t\t[[ ${COMP_WORDS[COMP_CWORD - 1]} == -- ]] && mapfile -t COMPREPLY < <(compgen -c -- \"$word\")\n"
	"\telif [[ $word == -*=* ]]; then\n"
	"\t\tfor flag in \"${flags[@]}\"; do\n"
	"\t\t\t[[ $flag == \"$word\"* && $flag == *=?* ]] && COMPREPLY+=(\"${flag#*=}\")\n"
	"\t\tdone\n"
	"\telif [[ $word == -* ]]; then\n"
	"\t\tmapfile -t COMPREPLY < <(compgen -W \"${flags[*]/=*/=}\" -- \"$word\" | uniq)\n"
	"\t\t[[ ${COMPREPLY[*]} == *= ]] && compopt -o nospace 2>/dev/null\n"
	"\telif ((COMP_CWORD == 1)) && compgen -W \"${subcommands[*]}\" -- \"$word\" >/dev/null; then\n"
	"\t\tmapfile -t COMPREPLY < <(compgen -f -W \"${subcommands[*]}\" -- \"$word\")\n"
	"\t\tcompopt -o filenames 2>/dev/null\n"
	"\telif ((COMP_CWORD == 2)); then\n"
	"\t\tmapfile -t COMPREPLY < <(compgen -W \"${actions[*]}\" -- \"$word\")\n"
	"\tfi\n"
	"\treturn 0\n"
	"}\n"
	"complete -o default -F _stacktop stacktop\n";

static void add_bash_flag(struct buffer *out, const struct listed_flag *flag)
{
	buffer_printf(out, "-%s%s", flag->name, flag->value_name ? "=" : "");
	for (const struct option_choice *choice = flag->choices; choice && choice->name; choice++)
		buffer_printf(out, " -%s=%s", flag->name, choice->name);
}

static const char zsh_opening[] = "#compdef stacktop\n"
				  "local -a flags subcommands actions\n"
				  "\tcase $words[2] in\n";

static const char zsh_closing[] =
	"\tesac\n"
	"local first='_alternative \"subcommands:command:($subcommands)\" files:source:_files'\n"
	"(($#actions)) && flags+=(\"2:action:($actions)\")\n"
	"_arguments -S $flags \"1: :{$first}\" '*:source:_files'\n";

// Inside a specification for _arguments, which is inside single quotes.
static void add_zsh_text(struct buffer *out, const char *text)
{
	for (; *text; text++) {
		if (*text == '\'')
			buffer_add_string(out, "'\\''");
		else
			buffer_printf(out, "%s%c", strchr("[]:\\", *text) ? "\\" : "", *text);
	}
}

static bool takes_path(const struct listed_flag *flag)
{
	static const char *const words[] = {"FILE", "FOLDER", "PATH", "SOURCE", "STORE"};
	for (size_t i = 0; i < ARRAY_LEN(words); i++)
		if (strstr(flag->value_name, words[i]))
			return true;
	return false;
}

static void add_zsh_flag(struct buffer *out, const struct listed_flag *flag)
{
	buffer_printf(out, "'*-%s%s[", flag->name, flag->value_name ? "=" : "");
	add_zsh_text(out, flag->help);
	buffer_add_char(out, ']');
	if (flag->value_name) {
		buffer_add_char(out, ':');
		add_zsh_text(out, flag->value_name);
		buffer_add_char(out, ':');
		for (const struct option_choice *choice = flag->choices; choice && choice->name;
		     choice++)
			buffer_printf(out, "%c%s", choice == flag->choices ? '(' : ' ',
				      choice->name);
		buffer_add_string(out, flag->choices ? ")" : takes_path(flag) ? "_files" : " ");
	}
	buffer_add_char(out, '\'');
}

static const struct dialect dialects[] = {
	{"bash", bash_opening, bash_closing, add_bash_flag},
	{"zsh", zsh_opening, zsh_closing, add_zsh_flag},
};

// NULL stands for the main command.
static void add_branch(struct buffer *out, const struct dialect *dialect,
		       const struct command *command)
{
	CLEANUP(flag_list_deinit) struct flag_list list = flag_list_of(command);
	buffer_printf(out, "\t%s)\n\t\tflags=(\n", command ? command->name : "*");
	vec_for_each (flag, &list.flags) {
		buffer_add_string(out, "\t\t\t");
		dialect->add_flag(out, flag);
		buffer_add_char(out, '\n');
	}
	buffer_add_string(out, "\t\t)\n");
	for (size_t i = 0; !command && command_at(i); i++)
		buffer_printf(out, "\t\tsubcommands+=(%s)\n", command_at(i)->name);
	if (command && command->actions)
		buffer_printf(out, "\t\tactions=(%s)\n", command->actions);
	buffer_add_string(out, "\t\t;;\n");
}

struct error *completion_write(const char *shell, struct buffer *out)
{
	for (size_t i = 0; i < ARRAY_LEN(dialects); i++) {
		if (strcmp(shell, dialects[i].name) != 0)
			continue;
		buffer_add_string(out, dialects[i].opening);
		for (size_t j = 0; command_at(j); j++)
			add_branch(out, &dialects[i], command_at(j));
		add_branch(out, &dialects[i], NULL);
		buffer_add_string(out, dialects[i].closing);
		return NULL;
	}
	return error_new("completion: \"%s\" is not bash or zsh", shell);
}

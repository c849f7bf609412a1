#include "shell/statement.h"

#include "base/spelling.h"
#include "report/registry.h"

static const struct builtin builtins[] = {
	{"options", STATEMENT_LIST_OPTIONS, "List the options with their values"},
	{"o", STATEMENT_LIST_OPTIONS},
	{":", STATEMENT_CLEAR_FILTERS, "Clear focus, ignore, hide, tagfocus and tagignore"},
	{"help", STATEMENT_HELP, "List all commands and options, or explain the one named"},
	{"quit", STATEMENT_QUIT, "Leave the shell"},
	{"exit", STATEMENT_QUIT},
	{"q", STATEMENT_QUIT},
};

const struct builtin *statement_builtin_at(size_t index)
{
	return index < ARRAY_LEN(builtins) ? &builtins[index] : NULL;
}

void statement_deinit(struct statement *statement)
{
	free(statement->report.pattern);
	free(statement->report.focus);
	free(statement->report.ignore);
	free(statement->report.output);
	free(statement->report.pipe_command);
	free(statement->text);
	*statement = (struct statement){0};
}

// TYPE, total_TYPE or mean_TYPE.
static bool parse_sample_type(struct span line, const struct profile *profile,
			      struct statement *statement)
{
	static const struct {
		const char *prefix, *mean;
	} forms[] = {{"", NULL}, {"total_", "false"}, {"mean_", "true"}};

	for (size_t i = 0; i < ARRAY_LEN(forms); i++) {
		struct span name = line;
		if (!span_strip_prefix(&name, forms[i].prefix))
			continue;
		vec_for_each (type, &profile->sample_types) {
			if (!span_equal(name, profile_text(profile, type->type)))
				continue;
			statement->kind = STATEMENT_SELECT_SAMPLE_TYPE;
			statement->text = span_to_string(name);
			statement->mean = forms[i].mean;
			return true;
		}
	}
	return false;
}

const struct option *statement_option_meant_by(struct span name)
{
	const struct option *option = option_named(&options_table, name);
	return option ? option : option_with_choice(&options_table, name);
}

// pprof: the last mark starts the comment, not the first.
static struct span without_comment(struct span value)
{
	for (size_t at = value.len; at-- > 0;)
		if (span_starts_with(span_skip(value, at), "//:"))
			return span_head(value, at);
	return value;
}

static struct error *check_choice_is_on(const struct option *option, struct span choice,
					const char *value)
{
	bool is_on;
	if (option_parse_bool(value, &is_on) && is_on)
		return NULL;
	return error_new("%.*s can only be turned on; to turn it off, choose another %s",
			 SPAN_ARG(choice), option->name);
}

static struct error *parse_assignment(const struct option *option, struct span name,
				      const struct span *value, struct statement *statement)
{
	if (!option->is_variable)
		return error_new("%s can only be given on the command line", option->name);
	statement->kind = STATEMENT_SET;
	statement->option = option;
	AUTO_FREE char *text =
		span_to_string(value ? span_trim(without_comment(*value)) : SPAN(""));
	if (!span_is(name, option->name)) {
		statement->text = span_to_string(name);
		return check_choice_is_on(option, name, text);
	}
	if (!value && option->type != OPTION_BOOL)
		return error_new("%s needs a value, as in %s=VALUE", option->name, option->name);
	statement->text = TAKE(text);
	return NULL;
}

static bool parse_count(struct span word, struct report_words *report)
{
	int64_t count;
	if (!span_to_i64(word, &count) || count < INT32_MIN || count > INT32_MAX)
		return false;
	report->has_count = true;
	report->count = count;
	return true;
}

static void add_alternative(char **pattern, struct span word)
{
	if (word.len == 0)
		return;
	AUTO_FREE char *before = *pattern;
	*pattern = before ? memory_printf("%s|%.*s", before, SPAN_ARG(word)) : span_to_string(word);
}

static void parse_modifier(struct span word, struct report_words *report)
{
	if (parse_count(word, report))
		return;
	if (span_is(word, "-cum") || span_is(word, "--cum"))
		report->sorts_by_cum = true;
	else if (span_strip_prefix(&word, "-"))
		add_alternative(&report->ignore, word);
	else
		add_alternative(&report->focus, word);
}

static struct error *parse_pipe(struct span rest, struct report_words *report)
{
	rest = span_trim(rest);
	if (rest.len == 0)
		return error_new("expected a command after |");
	if (report->output)
		return error_new("a report goes to a file or to a command, not to both");
	report->pipe_command = span_to_string(rest);
	return NULL;
}

static struct error *parse_arguments(struct span rest, struct report_words *report)
{
	struct span word;
	if (report->type->takes_pattern) {
		if (!span_next_word(&rest, &word) || span_is(word, "|"))
			return error_new("%s needs a pattern, as in: %s REGEX", report->type->name,
					 report->type->name);
		report->pattern = span_to_string(word);
	}
	while (span_next_word(&rest, &word)) {
		if (span_is(word, "|"))
			return parse_pipe(rest, report);
		if (!span_strip_prefix(&word, ">")) {
			parse_modifier(word, report);
			continue;
		}
		if (word.len == 0 && !span_next_word(&rest, &word))
			return error_new("expected a file name after >");
		if (span_starts_with(word, ">"))
			return error_new("there is no >>; to append, end with: | cat >> FILE");
		free(report->output);
		report->output = span_to_string(word);
	}
	return NULL;
}

// The name may have the count glued to it: top10.
static bool parse_report_name(struct span word, struct report_words *report)
{
	size_t len = word.len;
	while (len && char_is_digit(word.data[len - 1]))
		len--;
	report->type = report_type_named(span_head(word, len));
	return report->type && (len == word.len || parse_count(span_skip(word, len), report));
}

static struct error *unknown_command(struct span name, struct span rest)
{
	const struct option *option = statement_option_meant_by(name);
	if (option && option->is_variable)
		return error_new("%.*s is an option; did you mean %.*s=%.*s", SPAN_ARG(name),
				 SPAN_ARG(name), SPAN_ARG(rest));
	struct spelling spelling = {name, .completes = true};
	const struct report_type *type;
	for (size_t i = 0; (type = report_type_at(i)); i++)
		spelling_offer(&spelling, span_of(type->name));
	vec_for_each (known, &options_table)
		if (known->is_variable)
			spelling_offer(&spelling, span_of(known->name));
	if (spelling.nearest.len)
		return error_new("unknown command \"%.*s\"; did you mean %.*s?", SPAN_ARG(name),
				 SPAN_ARG(spelling.nearest));
	return error_new("unknown command \"%.*s\"; type help for a list", SPAN_ARG(name));
}

struct error *statement_parse(struct span line, const struct profile *profile,
			      struct statement *statement)
{
	line = span_trim(line);
	if (line.len == 0 || parse_sample_type(line, profile, statement))
		return NULL;

	struct span name, rest;
	bool has_value = span_cut(line, "=", &name, &rest);
	name = span_trim(name);
	const struct option *option = statement_option_meant_by(name);
	if (option)
		return parse_assignment(option, name, has_value ? &rest : NULL, statement);

	rest = line;
	span_next_word(&rest, &name);
	rest = span_trim(rest);
	for (size_t i = 0; i < ARRAY_LEN(builtins); i++) {
		if (span_is(name, builtins[i].name)) {
			statement->kind = builtins[i].kind;
			statement->text = span_to_string(rest);
			return NULL;
		}
	}
	if (!parse_report_name(name, &statement->report))
		return unknown_command(name, rest);
	statement->kind = STATEMENT_REPORT;
	return parse_arguments(rest, &statement->report);
}

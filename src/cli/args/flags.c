#include "cli/args/flags.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/file.h"
#include "net/http_client.h"

void flag_parser_deinit(struct flag_parser *parser)
{
	vec_deinit(&parser->arguments);
	vec_deinit(&parser->choices);
	string_vec_deinit(&parser->piped_values);
}

struct error *flags_take_value(struct flag_parser *parser, struct flag flag, const char **value_out)
{
	if (!flag.value && !*parser->rest)
		return error_new("the flag -%.*s needs a value", SPAN_ARG(flag.name));
	*value_out = flag.value ? flag.value : *parser->rest++;
	if (!flag.value)
		parser->last_split = (struct flag){flag.name, *value_out};
	return NULL;
}

struct error *flags_take_bool(struct flag flag, bool *value_out)
{
	*value_out = true;
	if (flag.value && !option_parse_bool(flag.value, value_out))
		return error_new("%.*s: \"%s\" is not true or false", SPAN_ARG(flag.name),
				 flag.value);
	return NULL;
}

static struct error *take_choice(struct flag_parser *parser, const struct option *option,
				 struct flag flag)
{
	bool is_chosen;
	TRY(flags_take_bool(flag, &is_chosen));
	if (!is_chosen)
		return NULL;
	const struct option_choice *choice = option->choices;
	while (!span_is(flag.name, choice->name))
		choice++;
	vec_for_each (earlier, &parser->choices)
		if (*earlier != choice->name &&
		    option_with_choice(parser->table, span_of(*earlier)) == option)
			return error_new("-%s and -%s conflict; choose one", *earlier,
					 choice->name);
	vec_push(&parser->choices, choice->name);
	return option_set(option, parser->target, choice->name);
}

// A file of headers is read for each request, but a pipe gives its content only once.
static struct error *take_piped_headers(struct flag_parser *parser, const struct option *option,
					const char *value)
{
	string_vec *lines = &parser->piped_values;
	size_t first = lines->len;
	TRY(error_wrap(http_read_header_pipe(value + 1, lines), "-header=%s", value));
	for (size_t i = first; i < lines->len; i++)
		TRY(option_set(option, parser->target, lines->items[i]));
	return NULL;
}

// libcurl opens a key or certificate for each connection, so the content is kept in memory.
static struct error *take_piped_file(struct flag_parser *parser, const struct option *option,
				     const char *path)
{
	enum { MAX_BYTES = 16 << 20 };
	CLEANUP(file_closep) int pipe = open(path, O_RDONLY | O_CLOEXEC);
	if (pipe < 0)
		return error_errno(errno, "cannot open it");
	CLEANUP(blob_deinit) struct blob content = {0};
	TRY(blob_read_fd(&content, pipe, MAX_BYTES));
	int copy = memfd_create(option->name, MFD_CLOEXEC); // Open until the program ends.
	int failure = copy < 0 ? errno : file_write_all(copy, content.bytes);
	if (failure)
		return error_errno(failure, "cannot keep a copy");
	vec_push(&parser->piped_values, memory_printf("/proc/self/fd/%d", copy));
	return option_set(option, parser->target, vec_last(&parser->piped_values));
}

static bool is_pipe(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 && S_ISFIFO(status.st_mode);
}

static struct error *take_flag(struct flag_parser *parser, struct flag flag)
{
	const struct option *option = option_named(parser->table, flag.name);
	if (option) {
		const char *value = flag.value ? flag.value : "";
		if (option->type != OPTION_BOOL)
			TRY(flags_take_value(parser, flag, &value));
		if (span_is(flag.name, "header") && *value == '@' && is_pipe(value + 1))
			return take_piped_headers(parser, option, value);
		if (span_starts_with(flag.name, "tls_") && is_pipe(value))
			return error_wrap(take_piped_file(parser, option, value), "-%s=%s",
					  option->name, value);
		if (span_is(flag.name, "header") && *value && *value != '@')
			TRY(error_wrap(http_check_header(span_of(value)), "-header"));
		return option_set(option, parser->target, value);
	}
	option = option_with_choice(parser->table, flag.name);
	if (option)
		return take_choice(parser, option, flag);

	bool is_known = false;
	if (parser->take_other)
		TRY(parser->take_other(parser, flag, &is_known));
	return is_known
		       ? NULL
		       : error_new("there is no flag -%.*s; -help lists them", SPAN_ARG(flag.name));
}

struct error *flags_parse(struct flag_parser *parser, char **words)
{
	parser->rest = words;
	while (*parser->rest) {
		const char *word = *parser->rest++;
		if (strcmp(word, "--") == 0)
			break;
		if (word[0] != '-' || word[1] == '\0') {
			vec_push(&parser->arguments, word);
			continue;
		}
		struct flag flag;
		struct span value;
		bool has_value =
			span_cut(span_of(word + 1 + (word[1] == '-')), "=", &flag.name, &value);
		flag.value = has_value ? value.data : NULL;
		TRY(take_flag(parser, flag));
	}
	parser->before_dashes = parser->arguments.len;
	while (*parser->rest)
		vec_push(&parser->arguments, *parser->rest++);
	return NULL;
}

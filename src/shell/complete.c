#include "shell/complete.h"

#include "report/registry.h"
#include "shell/statement.h"

void completions_deinit(struct completions *completions)
{
	vec_deinit(&completions->names);
	buffer_deinit(&completions->replacement);
}

static bool has_prefix(struct span text, struct span prefix)
{
	return span_equal(span_head(text, prefix.len), prefix);
}

static void offer(struct completions *found, struct span word, struct span name)
{
	if (name.len && has_prefix(name, word))
		vec_push(&found->names, name);
}

static int compare_spans(const void *left, const void *right, UNUSED void *context)
{
	return span_compare(*(const struct span *)left, *(const struct span *)right);
}

// Puts the names in order, and returns the start that they all have.
static struct span settle(struct completions *found)
{
	if (found->names.len == 0)
		return SPAN("");
	vec_sort(&found->names, compare_spans, NULL);
	struct span *names = found->names.items;
	size_t kept = 1;
	for (size_t i = 1; i < found->names.len; i++)
		if (!span_equal(names[i], names[kept - 1]))
			names[kept++] = names[i];
	found->names.len = kept;

	// It must not end in the middle of a UTF-8 character.
	struct span shared = names[0];
	while (!has_prefix(names[kept - 1], shared) || (shared.len && shared.len < names[0].len &&
							(shared.data[shared.len] & 0xc0) == 0x80))
		shared.len--;
	return shared;
}

static void offer_choices(struct completions *found, struct span word, const struct option *option)
{
	for (const struct option_choice *choice = option->choices; choice && choice->name; choice++)
		offer(found, word, span_of(choice->name));
}

static void offer_sample_types(struct completions *found, struct span word,
			       const struct profile *profile)
{
	vec_for_each (type, &profile->sample_types)
		offer(found, word, profile_text(profile, type->type));
}

static void offer_commands(struct completions *found, struct span word)
{
	for (size_t i = 0; report_type_at(i); i++)
		offer(found, word, span_of(report_type_at(i)->name));
	for (size_t i = 0; statement_builtin_at(i); i++)
		if (statement_builtin_at(i)->help)
			offer(found, word, span_of(statement_builtin_at(i)->name));
	for (size_t i = 0; i < options_table.len; i++) {
		const struct option *option = &options_table.items[i];
		if (option->is_variable) {
			offer(found, word, span_of(option->name));
			offer_choices(found, word, option);
		}
	}
}

static void finish_word(struct completions *found, struct span word)
{
	struct span shared = settle(found);
	found->word_len = word.len;
	if (shared.len > word.len || found->names.len == 1)
		buffer_add(&found->replacement, shared);
}

static void complete_command(struct completions *found, struct span word,
			     const struct profile *profile)
{
	offer_commands(found, word);
	offer_sample_types(found, word, profile);
	finish_word(found, word);
	if (found->names.len != 1)
		return;
	const struct option *option = option_named(&options_table, found->names.items[0]);
	buffer_add_char(&found->replacement, option && option->type != OPTION_BOOL ? '=' : ' ');
}

// A pattern for the name that the shell takes as one word. Dots stay, for the sake of the eye.
static void add_as_pattern(struct buffer *out, struct span name)
{
	for (size_t i = 0; i < name.len; i++) {
		unsigned char c = (unsigned char)name.data[i];
		if (c <= ' ' || c == 0x7f)
			buffer_printf(out, "\\x%02x", c);
		else if (strchr("\\+*?()|[]{}^$", c) || (i == 0 && strchr("->", c)))
			buffer_printf(out, "\\%c", c);
		else
			buffer_add_char(out, (char)c);
	}
}

// Undoes add_as_pattern().
static void add_as_name(struct buffer *out, struct span pattern)
{
	while (pattern.len) {
		uint64_t code;
		if (span_starts_with(pattern, "\\x") &&
		    span_to_u64(span_head(span_skip(pattern, 2), 2), 16, &code)) {
			buffer_add_char(out, (char)code);
			pattern = span_skip(pattern, 4);
		} else {
			span_strip_prefix(&pattern, "\\");
			buffer_add(out, span_head(pattern, 1));
			pattern = span_skip(pattern, 1);
		}
	}
}

static struct span last_alternative(struct span pattern)
{
	size_t start = pattern.len;
	while (start &&
	       (pattern.data[start - 1] != '|' || span_ends_with(span_head(pattern, start), "\\|")))
		start--;
	pattern = span_skip(pattern, start);
	span_strip_prefix(&pattern, "^");
	return pattern;
}

static void complete_function(struct completions *found, struct span word,
			      const struct profile *profile)
{
	word = last_alternative(word);
	CLEANUP(buffer_deinit) struct buffer text = {0};
	add_as_name(&text, word);
	struct span typed = buffer_span(&text);

	vec_for_each (function, &profile->functions)
		offer(found, typed, profile_text(profile, function->name));
	// Few people know the package path that a name starts with.
	if (found->names.len == 0)
		vec_for_each (function, &profile->functions)
			if (span_find(profile_text(profile, function->name), typed) != NOT_FOUND)
				offer(found, SPAN(""), profile_text(profile, function->name));

	struct span shared = settle(found);
	found->word_len = word.len;
	if (shared.len > typed.len && span_find(shared, typed) != NOT_FOUND)
		add_as_pattern(&found->replacement, shared);
}

static bool selects_functions(const struct option *option)
{
	static const char *const names[] = {"focus", "ignore",	  "hide",
					    "show",  "show_from", "prune_from"};
	for (size_t i = 0; i < ARRAY_LEN(names); i++)
		if (strcmp(option->name, names[i]) == 0)
			return true;
	return false;
}

static void complete_value(struct completions *found, struct span word, const struct option *option,
			   const struct profile *profile)
{
	if (selects_functions(option)) {
		complete_function(found, word, profile);
		return;
	}
	offer_choices(found, word, option);
	if (option->type == OPTION_BOOL) {
		offer(found, word, SPAN("false"));
		offer(found, word, SPAN("true"));
	}
	if (strcmp(option->name, "sample_index") == 0)
		offer_sample_types(found, word, profile);
	finish_word(found, word);
}

// Whether the word that follows `before` would be a pattern for functions.
static bool wants_function(struct span before, const struct profile *profile)
{
	AUTO_FREE char *line = memory_printf("%.*s word", SPAN_ARG(before));
	CLEANUP(statement_deinit) struct statement statement = {0};
	CLEANUP(error_destroyp)
	struct error *err = statement_parse(span_of(line), profile, &statement);
	const struct report_words *report = &statement.report;
	return !err && statement.kind == STATEMENT_REPORT &&
	       strcmp(report->type->name, "tags") != 0 && !report->output && !report->pipe_command;
}

struct completions completions_find(const struct profile *profile, struct span line)
{
	struct completions found = {0};
	size_t start = line.len;
	while (start && !char_is_space(line.data[start - 1]))
		start--;
	struct span before = span_trim(span_head(line, start)), word = span_skip(line, start);

	struct span name, value;
	const struct option *option = span_cut(line, "=", &name, &value)
					      ? option_named(&options_table, span_trim(name))
					      : NULL;
	if (option) {
		complete_value(&found, span_trim_left(value), option, profile);
	} else if (before.len == 0) {
		complete_command(&found, word, profile);
	} else if (span_is(before, "help")) {
		offer_commands(&found, word);
		finish_word(&found, word);
	} else if (!span_starts_with(word, ">") && wants_function(before, profile)) {
		span_strip_prefix(&word, "-");
		complete_function(&found, word, profile);
	}
	return found;
}

#include "cli/cmd/store.h"

#include <inttypes.h>

#include "cli/args/flags.h"
#include "source/stored.h"

enum { MAX_LISTED_VALUES = 20 };

struct store_options {
	struct source_settings source;
	const char *before;
	bool lists_all;
};

#define AT(member) offsetof(struct store_options, member)

static const struct option options[] = {
	{"store", OPTION_TEXT, AT(source.store), "STORE", STORE_OPTION_HELP},
	{"before", OPTION_TEXT, AT(before), "TIME", "For prune: RFC 3339, Unix seconds or now-30d"},
	{"all", OPTION_BOOL, AT(lists_all), NULL, "For list: every value of each label"},
	{"timeout", OPTION_INTEGER, AT(source.timeout_seconds), "SECONDS",
	 "How long to wait for the store"},
	STORE_TLS_OPTIONS(AT(source.http), NULL),
};

static const struct option_table table = {options, ARRAY_LEN(options)};

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

static struct error *open_store(const struct store_options *chosen, enum store_access access,
				struct store **store_out)
{
	struct store_settings settings = stored_settings(&chosen->source);
	return store_open(&settings, access, store_out);
}

static void print_label(const struct catalog_label *label, bool lists_all, struct buffer *out)
{
	size_t shown = lists_all ? label->values.len : MIN(label->values.len, MAX_LISTED_VALUES);
	buffer_add_string(out, "  ");
	selector_print_name(label->key, out);
	buffer_add_char(out, ':');
	for (size_t i = 0; i < shown; i++) {
		buffer_add_char(out, ' ');
		selector_print_name(label->values.items[i], out);
	}
	if (shown < label->values.len)
		buffer_printf(out, " and %zu more, which -all shows", label->values.len - shown);
	buffer_add_char(out, '\n');
}

static void print_type(const struct catalog_type *type, bool lists_all, struct buffer *out)
{
	selector_print_name(type->name, out);
	buffer_add_string(out, " (");
	selector_print_name(type->unit, out);
	buffer_printf(out, "): %" PRIu64 " profile%s from ", type->profile_count,
		      plural(type->profile_count));
	times_print(out, type->first);
	buffer_add_string(out, " to ");
	times_print(out, type->last);
	buffer_add_char(out, '\n');
	vec_for_each (label, &type->labels)
		print_label(label, lists_all, out);
}

static struct error *list(const struct store_options *chosen, const char *selector_text,
			  struct diag *diag, struct buffer *out)
{
	CLEANUP(selector_deinit) struct selector selector = {0};
	if (selector_text)
		TRY(error_wrap(selector_parse(span_of(selector_text), clock_wall(), &selector),
			       "%s", selector_text));
	CLEANUP(store_closep) struct store *store = NULL;
	TRY(open_store(chosen, STORE_READ, &store));
	CLEANUP(store_catalog_deinit) struct store_catalog catalog = {0};
	TRY(store_describe(store, selector_text ? &selector : NULL, &catalog));
	vec_for_each (type, &catalog.types)
		print_type(type, chosen->lists_all, out);
	if (catalog.types.len == 0)
		diag_note(diag, "%s holds no %sprofiles", store_name(store),
			  selector_text ? "such " : "");
	return NULL;
}

static struct error *prune(const struct store_options *chosen, struct buffer *out)
{
	if (!chosen->before)
		return error_new("prune needs a time, as in -before=now-30d");
	int64_t before;
	TRY(error_wrap(times_parse(span_of(chosen->before), clock_wall(), &before), "-before"));
	CLEANUP(store_closep) struct store *store = NULL;
	TRY(open_store(chosen, STORE_CHANGE, &store));
	uint64_t count;
	TRY(store_prune(store, before, &count));
	buffer_printf(out, "Removed %" PRIu64 " profile%s from before ", count, plural(count));
	times_print(out, before);
	buffer_add_char(out, '\n');
	return NULL;
}

static struct error *check(const struct store_options *chosen, struct diag *diag,
			   struct buffer *out)
{
	CLEANUP(store_closep) struct store *store = NULL;
	TRY(open_store(chosen, STORE_READ, &store));
	uint64_t count;
	TRY(store_check(store, diag, &count));
	buffer_printf(out, "Read %" PRIu64 " profile%s back, and found no fault\n", count,
		      plural(count));
	return NULL;
}

static struct error *act(const struct store_options *chosen, const text_list *words,
			 struct diag *diag, struct buffer *out)
{
	struct span action = span_of(words->len ? words->items[0] : "");
	if (chosen->before && !span_is(action, "prune"))
		return error_new("-before goes with prune");
	if (span_is(action, "list") && words->len <= 2)
		return list(chosen, words->len == 2 ? words->items[1] : NULL, diag, out);
	if (span_is(action, "prune") && words->len == 1)
		return prune(chosen, out);
	if (span_is(action, "check") && words->len == 1)
		return check(chosen, diag, out);
	return error_new("usage: stacktop store %s", store_command.usage);
}

static struct error *run(char **words, struct diag *diag, UNUSED int *status_out)
{
	struct store_options chosen = {0};
	CLEANUP(flag_parser_deinit) struct flag_parser parser = {&table, &chosen};
	TRY(flags_parse(&parser, words));
	CLEANUP(buffer_deinit) struct buffer out = {0};
	TRY(act(&chosen, &parser.arguments, diag, &out));
	return command_print(buffer_span(&out));
}

const struct command store_command = {
	.name = "store",
	.usage = "(list [SELECTOR] | prune -before=TIME | check) [-store=STORE]",
	.help = "Say what a store holds, remove old profiles, or read everything back",
	.options = &table,
	.actions = "list prune check",
	.run = run,
};

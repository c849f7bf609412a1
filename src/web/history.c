#include "web/history.h"

#include <unistd.h>

#include "driver/load.h"
#include "report/page/page.h"
#include "source/stored.h"

enum { MAX_BUCKETS = 200 };

struct choice {
	struct selector selector;
	struct time_range base_range;
	bool has_base;
};

static void choice_deinit(struct choice *choice)
{
	selector_deinit(&choice->selector);
}

static bool is_store_source(const char *name)
{
	return source_kind_of(name) == &store_source && access(name, F_OK) != 0;
}

bool timeline_is_wanted(const text_list *sources)
{
	return sources->len == 1 && is_store_source(sources->items[0]);
}

// The caller frees the result.
static char *print_selector(const char *prefix, struct selector selector, struct time_range range)
{
	struct buffer text = {0};
	buffer_add_string(&text, prefix);
	selector.range = range;
	selector_print(&selector, &text);
	return buffer_take_string(&text);
}

static struct error *print_timeless(const char *source, char **text_out)
{
	CLEANUP(selector_deinit) struct selector selector = {0};
	TRY(error_wrap(selector_parse(span_of(source), clock_wall(), &selector), "%s", source));
	*text_out = print_selector("", selector, ALL_TIME);
	return NULL;
}

static struct error *open_store(const struct options *options, struct store **store_out)
{
	struct store_settings place = stored_settings(&options->source);
	return store_open(&place, STORE_READ, store_out);
}

struct error *timeline_init(struct timeline *timeline, const char *source,
			    const struct options *options)
{
	*timeline = (struct timeline){source};
	AUTO_FREE char *own = NULL;
	AUTO_FREE char *other = NULL;
	TRY(print_timeless(source, &own));
	if (timeline_is_wanted(&options->diff_base))
		TRY(print_timeless(options->diff_base.items[0], &other));
	if (other && strcmp(own, other) == 0)
		timeline->base = options->diff_base.items[0];
	CLEANUP(store_closep) struct store *store = NULL;
	return open_store(options, &store);
}

static struct error *take_range_of_source(const char *source, int64_t now, struct time_range *range)
{
	CLEANUP(selector_deinit) struct selector selector = {0};
	TRY(selector_parse(span_of(source), now, &selector));
	*range = selector.range;
	return NULL;
}

// Without the parameter, the range stays as it is.
static struct error *take_range_parameter(const struct query *query, const char *name, int64_t now,
					  struct time_range *range)
{
	struct span text = span_of(query_get(query, name));
	return text.len ? error_wrap(times_parse_range(text, now, range), "%s", name) : NULL;
}

// A page holds `now` still, so that all its answers are about the same profiles.
static int64_t now_of(const struct query *query)
{
	int64_t now = clock_wall();
	if (*query_get(query, "now"))
		error_destroy(times_parse(span_of(query_get(query, "now")), now, &now));
	return now;
}

static struct error *choice_init(struct choice *choice, const struct timeline *timeline,
				 const struct query *query)
{
	*choice = (struct choice){0};
	int64_t now = now_of(query);
	const char *text =
		*query_get(query, "store") ? query_get(query, "store") : timeline->source;
	TRY(error_wrap(selector_parse(span_of(text), now, &choice->selector), "store"));
	struct time_range *range = &choice->selector.range;
	if (range->from == ALL_TIME.from && range->until == ALL_TIME.until)
		TRY(take_range_of_source(timeline->source, now, range));
	TRY(take_range_parameter(query, "range", now, range));

	struct span base_range = span_of(query_get(query, "baserange"));
	choice->has_base = base_range.len ? !span_is(base_range, "none") : timeline->base != NULL;
	if (!choice->has_base)
		return NULL;
	return base_range.len ? take_range_parameter(query, "baserange", now, &choice->base_range)
			      : take_range_of_source(timeline->base, now, &choice->base_range);
}

struct error *timeline_load(const struct timeline *timeline, const struct query *query,
			    const struct options *given, struct diag *diag,
			    struct profile **profile_out)
{
	CLEANUP(choice_deinit) struct choice choice;
	TRY(choice_init(&choice, timeline, query));
	AUTO_FREE char *source =
		print_selector(SELECTOR_PREFIX, choice.selector, choice.selector.range);
	AUTO_FREE char *base = print_selector(SELECTOR_PREFIX, choice.selector, choice.base_range);
	const char *names[] = {source, base};

	struct options options = *given;
	if (choice.has_base || timeline->base || *query_get(query, "baserange")) {
		options.base = (text_list){0};
		options.diff_base = (text_list){&names[1], choice.has_base};
	}
	return load_profile(&(text_list){names, 1}, &options, diag, profile_out);
}

// In the milliseconds of JavaScript. An open end is null.
static void write_range(struct json_writer *json, struct time_range range)
{
	const int64_t ends[] = {range.from, range.until};
	json_write_open(json, '[');
	for (size_t i = 0; i < ARRAY_LEN(ends); i++)
		if (ends[i] == ALL_TIME.from || ends[i] == ALL_TIME.until)
			json_write_null(json);
		else
			json_write_integer(json, ends[i] / NANOS_PER_MILLI);
	json_write_close(json, ']');
}

static void write_choice(struct json_writer *json, const struct choice *choice)
{
	json_write_text(json_write_key(json, "type"), choice->selector.type);
	json_write_open(json_write_key(json, "matchers"), '[');
	vec_for_each (matcher, &choice->selector.matchers) {
		json_write_open(json, '[');
		json_write_text(json, matcher->key);
		json_write_text(json, span_of(selector_operator(matcher->test)));
		json_write_text(json, matcher->value);
		json_write_close(json, ']');
	}
	json_write_close(json, ']');
	write_range(json_write_key(json, "range"), choice->selector.range);
	if (choice->has_base)
		write_range(json_write_key(json, "baserange"), choice->base_range);
}

static void write_catalog(struct json_writer *json, const struct store_catalog *catalog,
			  struct span chosen_type)
{
	json_write_open(json_write_key(json, "types"), '[');
	vec_for_each (type, &catalog->types)
		json_write_text(json, type->name);
	json_write_close(json, ']');

	json_write_open(json_write_key(json, "labels"), '[');
	vec_for_each (type, &catalog->types) {
		if (!span_equal(type->name, chosen_type))
			continue;
		vec_for_each (label, &type->labels) {
			json_write_open(json, '[');
			json_write_text(json, label->key);
			vec_for_each (value, &label->values)
				json_write_text(json, *value);
			json_write_close(json, ']');
		}
	}
	json_write_close(json, ']');
}

static void write_totals(struct json_writer *json, const struct store_totals *totals)
{
	page_write_units(json, scale_automatic(span_of(totals->unit)), 1);
	json_write_integer(json_write_key(json, "from"), totals->from / NANOS_PER_MILLI);
	json_write_integer(json_write_key(json, "step"), totals->step / NANOS_PER_MILLI);
	json_write_open(json_write_key(json, "buckets"), '[');
	vec_for_each (bucket, &totals->buckets) {
		json_write_open(json, '[');
		json_write_integer(json, bucket->total);
		json_write_integer(json, (int64_t)bucket->profile_count);
		json_write_close(json, ']');
	}
	json_write_close(json, ']');
}

struct error *timeline_write(const struct timeline *timeline, const struct query *query,
			     const struct options *options, struct json_writer *json)
{
	CLEANUP(choice_deinit) struct choice choice;
	TRY(choice_init(&choice, timeline, query));
	struct selector charted = choice.selector;
	charted.range = ALL_TIME;
	TRY(take_range_parameter(query, "window", now_of(query), &charted.range));

	CLEANUP(store_closep) struct store *store = NULL;
	TRY(open_store(options, &store));
	CLEANUP(store_catalog_deinit) struct store_catalog catalog = {0};
	TRY(store_describe(store, NULL, &catalog));
	// The choices must stay in sight, since they are how a selector is mended.
	CLEANUP(store_totals_deinit) struct store_totals totals = {0};
	CLEANUP(error_destroyp)
	struct error *uncharted = store_read_totals(store, &charted, MAX_BUCKETS, &totals);

	json_write_open(json, '{');
	write_choice(json, &choice);
	write_catalog(json, &catalog, choice.selector.type);
	write_totals(json, &totals);
	json_write_text(json_write_key(json, "problem"),
			span_of(uncharted ? error_message(uncharted) : ""));
	json_write_close(json, '}');
	return NULL;
}

#include "web/history.h"

#include <unistd.h>

#include "driver/load.h"
#include "report/page/page.h"
#include "source/source.h"
#include "source/stored.h"

enum { MAX_BUCKETS = 200, MAX_PINS = 256 };

// The profiles that a URL asks for. The base borrows from `selector` or from `given_base`.
struct choice {
	struct selector selector, given_base, base;
	bool has_base;
};

static void choice_deinit(struct choice *choice)
{
	selector_deinit(&choice->selector);
	selector_deinit(&choice->given_base);
}

bool store_history_is_wanted(const text_list *sources)
{
	return sources->len == 1 && source_kind_of(sources->items[0]) == &store_source &&
	       access(sources->items[0], F_OK) != 0;
}

// The caller frees the result.
static char *print_source(const struct selector *selector)
{
	struct buffer text = {0};
	buffer_add_string(&text, SELECTOR_PREFIX);
	selector_print(selector, &text);
	return buffer_take_string(&text);
}

static struct error *print_timeless(const char *source, char **text_out)
{
	CLEANUP(selector_deinit) struct selector selector = {0};
	TRY(error_wrap(selector_parse(span_of(source), clock_wall(), &selector), "%s", source));
	selector.when = WHEN_UNSAID;
	*text_out = print_source(&selector);
	return NULL;
}

static struct error *open_store(const struct options *options, struct store **store_out)
{
	struct store_settings place = stored_settings(&options->source);
	return store_open(&place, STORE_READ, store_out);
}

struct error *store_history_init(struct store_history *history, const char *source,
				 const struct options *options)
{
	*history = (struct store_history){source, .lock = PTHREAD_MUTEX_INITIALIZER,
					  .remembered_from = clock_wall()};
	AUTO_FREE char *own = NULL;
	AUTO_FREE char *other = NULL;
	TRY(print_timeless(source, &own));
	const text_list *bases = options->base.len ? &options->base : &options->diff_base;
	if (store_history_is_wanted(bases)) {
		history->base = bases->items[0];
		TRY(print_timeless(history->base, &other));
		history->base_has_own_labels = strcmp(own, other) != 0;
	}
	CLEANUP(store_closep) struct store *store = NULL;
	return open_store(options, &store);
}

void store_history_deinit(struct store_history *history)
{
	vec_for_each (pin, &history->pins)
		lease_end(pin->lease);
	vec_deinit(&history->pins);
}

// A page holds `now` still, so that all its answers are about the same profiles.
static int64_t now_of(const struct query *query)
{
	int64_t now = clock_wall();
	if (*query_get(query, "now"))
		error_destroy(times_parse(span_of(query_get(query, "now")), now, &now));
	return now;
}

static void destroy_pin(void *pin)
{
	store_pin_destroy(pin);
}

// A page from before the server's start, or one that is long forgotten, can only go by its time.
static struct error *add_pin(struct store_history *history, int64_t now,
			     const struct options *options)
{
	CLEANUP(store_closep) struct store *store = NULL;
	TRY(open_store(options, &store));
	struct store_pin *pin;
	TRY(store_pin_create(store, now < history->remembered_from ? now : ALL_TIME.until, &pin));
	if (history->pins.len == MAX_PINS) {
		struct history_pin *pins = history->pins.items;
		if (pins->now <= clock_wall())
			history->remembered_from = MAX(history->remembered_from, pins->now + 1);
		lease_end(pins->lease);
		memmove(pins, pins + 1, --history->pins.len * sizeof(*pins));
	}
	vec_push(&history->pins, {now, lease_create(pin, destroy_pin)});
	return NULL;
}

// Only a page names its `now`. Anyone else gets no pin, and so all that is stored.
static struct error *take_pin(struct store_history *history, const struct query *query,
			      const struct options *options, struct lease **lease_out)
{
	if (!*query_get(query, "now"))
		return NULL;
	int64_t now = now_of(query);
	pthread_mutex_lock(&history->lock);
	vec_for_each (pin, &history->pins)
		if (pin->now == now)
			*lease_out = lease_share(pin->lease);
	struct error *err = *lease_out ? NULL : add_pin(history, now, options);
	if (!err && !*lease_out)
		*lease_out = lease_share(vec_last(&history->pins).lease);
	pthread_mutex_unlock(&history->lock);
	return err;
}

// Without the parameter, the time stays as it is.
static struct error *take_time(const struct query *query, const char *name,
			       struct selector *selector)
{
	struct span text = span_of(query_get(query, name));
	return text.len ? error_wrap(selector_parse_when(text, now_of(query), selector), "%s", name)
			: NULL;
}

// The base follows the page's choice of type, and of labels unless it was given its own.
static struct error *choose_base(struct choice *choice, const struct store_history *history,
				 const struct query *query, struct span given_type)
{
	struct span range = span_of(query_get(query, "baserange"));
	choice->has_base = range.len ? !span_is(range, "none") : history->base != NULL;
	if (!choice->has_base)
		return NULL;
	choice->base = choice->selector;
	if (history->base) {
		struct selector *given = &choice->given_base;
		TRY(selector_parse(span_of(history->base), now_of(query), given));
		if (!span_equal(choice->selector.type, given_type))
			selector_change_type(given, choice->selector.type);
		if (history->base_has_own_labels)
			choice->base = *given;
		choice->base.when = given->when;
		choice->base.range = given->range;
	}
	return take_time(query, "baserange", &choice->base);
}

static struct error *choice_init(struct choice *choice, const struct store_history *history,
				 const struct query *query)
{
	*choice = (struct choice){0};
	CLEANUP(selector_deinit) struct selector given = {0};
	TRY(selector_parse(span_of(history->source), now_of(query), &given));
	const char *text = *query_get(query, "store") ? query_get(query, "store") : history->source;
	TRY(error_wrap(selector_parse(span_of(text), now_of(query), &choice->selector), "store"));
	if (span_is(span_of(query_get(query, "range")), "none")) {
		choice->selector.when = WHEN_UNSAID;
		choice->selector.range = ALL_TIME;
	} else {
		if (choice->selector.when == WHEN_UNSAID) {
			choice->selector.when = given.when;
			choice->selector.range = given.range;
		}
		TRY(take_time(query, "range", &choice->selector));
	}
	return choose_base(choice, history, query, given.type);
}

struct error *store_history_load(struct store_history *history, const struct query *query,
				 const struct options *given, struct diag *diag,
				 struct profile **profile_out)
{
	CLEANUP(choice_deinit) struct choice choice;
	TRY(choice_init(&choice, history, query));
	AUTO_FREE char *source = print_source(&choice.selector);
	AUTO_FREE char *base = choice.has_base ? print_source(&choice.base) : NULL;
	const char *names[] = {source, base};
	CLEANUP(lease_endp) struct lease *pin = NULL;
	TRY(take_pin(history, query, given, &pin));

	struct options options = *given;
	options.source.query.pin = pin ? pin->value : NULL;
	if (history->base || *query_get(query, "baserange")) {
		options.base = options.diff_base = (text_list){0};
		*(history->base && given->base.len ? &options.base : &options.diff_base) =
			(text_list){&names[1], choice.has_base};
	}
	return load_profile(&(text_list){names, 1}, &options, diag, profile_out);
}

// In the milliseconds of JavaScript. An open end is null.
static void write_time(struct json_writer *json, const struct selector *selector)
{
	if (selector_wants_latest(selector)) {
		json_write_text(json, SPAN("latest"));
		return;
	}
	const int64_t ends[] = {selector->range.from, selector->range.until};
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
	write_time(json_write_key(json, "range"), &choice->selector);
	if (choice->has_base)
		write_time(json_write_key(json, "baserange"), &choice->base);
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
	json_write_bool(json_write_key(json, "isAverage"), totals->is_average);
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

struct error *store_history_write(struct store_history *history, const struct query *query,
				  const struct options *options, struct json_writer *json)
{
	CLEANUP(choice_deinit) struct choice choice;
	TRY(choice_init(&choice, history, query));
	struct selector charted = choice.selector;
	CLEANUP(error_destroyp) struct error *bad_window = NULL;
	charted.range = ALL_TIME;
	if (*query_get(query, "window"))
		bad_window = times_parse_range(span_of(query_get(query, "window")), now_of(query),
					       &charted.range);
	if (bad_window)
		charted.range = ALL_TIME;
	CLEANUP(lease_endp) struct lease *pin = NULL;
	TRY(take_pin(history, query, options, &pin));

	CLEANUP(store_closep) struct store *store = NULL;
	TRY(open_store(options, &store));
	CLEANUP(store_catalog_deinit) struct store_catalog catalog = {0};
	TRY(store_describe(store, NULL, &catalog));
	// The choices must stay in sight, since they are how a selector is mended.
	CLEANUP(store_totals_deinit) struct store_totals totals = {0};
	CLEANUP(error_destroyp)
	struct error *uncharted =
		store_read_totals(store, &(struct store_query){&charted, pin ? pin->value : NULL},
				  MAX_BUCKETS, &totals);

	json_write_open(json, '{');
	write_choice(json, &choice);
	write_catalog(json, &catalog, choice.selector.type);
	write_totals(json, &totals);
	json_write_text(json_write_key(json, "windowProblem"),
			span_of(bad_window ? error_message(bad_window) : ""));
	json_write_text(json_write_key(json, "problem"),
			span_of(uncharted ? error_message(uncharted) : ""));
	json_write_close(json, '}');
	return NULL;
}

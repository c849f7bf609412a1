#include "source/stored.h"

struct store_settings stored_settings(const struct source_settings *settings)
{
	return (struct store_settings){settings->store, &settings->http, settings->timeout_seconds};
}

static bool is_selector(const char *name)
{
	return span_starts_with(span_of(name), SELECTOR_PREFIX);
}

static struct error *load_stored(const char *name, const struct source_settings *settings,
				 struct profile *profile, UNUSED struct diag *diag)
{
	CLEANUP(selector_deinit) struct selector selector = {0};
	TRY(selector_parse(span_of(name), clock_wall(), &selector));
	struct store_settings place = stored_settings(settings);
	CLEANUP(store_closep) struct store *store = NULL;
	TRY(store_open(&place, STORE_READ, &store));
	struct store_query query = settings->query;
	query.selector = &selector;
	return store_read(store, &query, profile);
}

enum store_comparison stored_comparison(const text_list *sources, const text_list *bases)
{
	if (sources->len != 1 || bases->len != 1)
		return COMPARISON_NONE;
	const char *sides[] = {sources->items[0], bases->items[0]};
	bool has_range = false;
	for (size_t i = 0; i < ARRAY_LEN(sides); i++) {
		CLEANUP(selector_deinit) struct selector selector = {0};
		CLEANUP(error_destroyp)
		struct error *err = selector_parse(span_of(sides[i]), clock_wall(), &selector);
		if (err || !is_selector(sides[i]))
			return COMPARISON_NONE;
		has_range |= selector.when == WHEN_RANGE;
	}
	return has_range ? COMPARISON_OF_RANGES : COMPARISON_OF_LABELS;
}

const struct source_kind store_source = {.recognizes = is_selector, .load = load_stored};

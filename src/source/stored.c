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
				 struct profile *profile, struct diag *diag)
{
	CLEANUP(selector_deinit) struct selector selector = {0};
	TRY(selector_parse(span_of(name), clock_wall(), &selector));
	struct store_settings place = stored_settings(settings);
	CLEANUP(store_closep) struct store *store = NULL;
	TRY(store_open(&place, STORE_READ, &store));
	return store_read(store, &(struct store_query){&selector, settings->tag_options}, profile,
			  diag);
}

const struct source_kind store_source = {.recognizes = is_selector, .load = load_stored};

#include "store/store.h"

#include "base/file.h"
#include "store/assemble.h"
#include "store/check.h"
#include "store/clickhouse/clickhouse.h"
#include "store/combine.h"
#include "store/costs.h"
#include "store/overview.h"
#include "store/pin.h"
#include "store/sample_kind.h"
#include "store/sqlite/sqlite.h"

struct error *store_default_folder(char **path_out)
{
	const char *data = getenv("XDG_DATA_HOME"), *home = getenv("HOME");
	if (span_starts_with(span_of(data), "/"))
		*path_out = memory_printf("%s/stacktop", data);
	else if (span_of(home).len)
		*path_out = memory_printf("%s/.local/share/stacktop", home);
	else
		return error_new("neither XDG_DATA_HOME nor HOME is set");
	return NULL;
}

static struct error *open_default(struct store_settings settings, enum store_access access,
				  struct store **store_out)
{
	AUTO_FREE char *folder = NULL;
	TRY(error_wrap(store_default_folder(&folder), "name a store with -store"));
	if (access == STORE_CREATE)
		TRY(error_wrap(file_make_folders(folder, 0700), "%s", folder));
	AUTO_FREE char *path = memory_printf("%s/store.db", folder);
	settings.location = path;
	return sqlite_open(&settings, access, store_out);
}

struct error *store_open(const struct store_settings *settings, enum store_access access,
			 struct store **store_out)
{
	struct span location = span_of(settings->location);
	if (location.len == 0)
		return open_default(*settings, access, store_out);
	return span_contains(location, "://") ? clickhouse_open(settings, access, store_out)
					      : sqlite_open(settings, access, store_out);
}

void store_close(struct store *store)
{
	backend_closep(&store);
}

const char *store_name(const struct store *store)
{
	return store->name;
}

static struct error *named(const struct store *store, struct error *err)
{
	return error_wrap(err, "%s", store->name);
}

struct error *store_put(struct store *store, const struct store_batch *batch, size_t *new_count_out)
{
	*new_count_out = 0;
	return batch->profiles.len ? named(store, store->backend->put(store, batch, new_count_out))
				   : NULL;
}

struct error *store_prune(struct store *store, int64_t before, uint64_t *count_out)
{
	return named(store, store->backend->prune(store, before, count_out));
}

static struct error *begin_reading(struct store *store)
{
	const struct backend *backend = store->backend;
	return backend->begin_reading ? named(store, backend->begin_reading(store)) : NULL;
}

// Passes on the outcome of the reading.
static struct error *end_reading(struct store *store, struct error *err)
{
	if (store->backend->end_reading)
		store->backend->end_reading(store);
	return named(store, err);
}

static struct error *end_query(struct store *store, struct error *err)
{
	CLEANUP(error_destroyp) struct error *damage = err && backend_is_damage(err) ? err : NULL;
	if (damage)
		err = error_new("%s; stacktop store check tells how to go on",
				error_message(damage));
	return end_reading(store, err);
}

static struct error *describe(struct store *store, const struct selector *selector,
			      struct store_catalog *catalog)
{
	CLEANUP(selection_deinit) struct selection selection = {0};
	TRY(selection_find_series(&selection, store, selector));
	overview_catalog(&selection, catalog);
	return NULL;
}

struct error *store_describe(struct store *store, const struct selector *selector,
			     struct store_catalog *catalog)
{
	if (selector && selector->when == WHEN_LATEST)
		return error_new("@latest is for reports; give a range, such as @now-5m..");
	TRY(begin_reading(store));
	struct error *err = check_listing(store, selector);
	return end_query(store, err ? err : describe(store, selector, catalog));
}

struct error *store_pin_create(struct store *store, int64_t until, struct store_pin **pin_out)
{
	TRY(begin_reading(store));
	struct store_pin *pin = NEW(struct store_pin);
	struct error *err = end_query(store, pin_read(pin, store, until));
	if (err)
		store_pin_destroy(TAKE(pin));
	*pin_out = pin;
	return err;
}

void store_pin_destroy(struct store_pin *pin)
{
	if (!pin)
		return;
	vec_deinit(&pin->series);
	number_map_deinit(&pin->places);
	free(pin);
}

static struct error *find_profiles(struct selection *selection, struct store *store,
				   const struct store_query *query, enum reach reach)
{
	TRY(selection_find(selection, store, query, reach));
	struct selector searched = *query->selector;
	searched.range = reach == REACH_NEWEST ? selection->searched : searched.range;
	return check_listing(store, &searched);
}

struct error *store_read_totals(struct store *store, const struct store_query *query,
				size_t max_buckets, struct store_totals *totals)
{
	totals->is_average = sample_kind_of(query->selector->type) == SAMPLE_SNAPSHOT;
	enum reach reach = totals->is_average ? REACH_AROUND_RANGE : REACH_RANGE;
	TRY(begin_reading(store));
	CLEANUP(selection_deinit) struct selection selection = {0};
	TRY(end_query(store, find_profiles(&selection, store, query, reach)));
	TRY(named(store, selection_check_kinds(&selection, query->selector)));
	return named(store,
		     overview_totals(&selection, query->selector->range, max_buckets, totals));
}

struct error *store_read_costs(struct store *store, const struct cost_query *query,
			       struct store_costs *costs)
{
	TRY(begin_reading(store));
	struct selector searched = {.type = query->type, .range = costs_reach(query)};
	struct error *err = check_listing(store, &searched);
	return end_query(store, err ? err : costs_read(store, query, costs));
}

static struct error *explain_no_match(struct store *store, const struct selector *selector)
{
	CLEANUP(store_catalog_deinit) struct store_catalog catalog = {0};
	TRY(describe(store, NULL, &catalog));
	if (catalog.types.len == 0)
		return error_new("no profiles match: the store is empty");
	CLEANUP(buffer_deinit) struct buffer text = {0};
	vec_for_each (type, &catalog.types) {
		if (!span_equal(type->name, selector->type)) {
			buffer_printf(&text, "%s%s", text.len ? ", " : "", type->name.data);
			continue;
		}
		text.len = 0;
		times_print(&text, type->first);
		buffer_add_string(&text, " to ");
		times_print(&text, type->last);
		return error_new("no profiles match; those with %s run from %s, and stacktop store "
				 "list shows their labels",
				 type->name.data, buffer_string(&text));
	}
	return error_new("no profiles have this sample type; there are %s", buffer_string(&text));
}

static struct error *read_profile(struct store *store, const struct store_query *query,
				  struct profile *profile)
{
	CLEANUP(selection_deinit) struct selection selection = {0};
	TRY(find_profiles(&selection, store, query, combine_reach(query)));
	CLEANUP(combination_deinit) struct combination combination = {0};
	combine_entries(&selection, query, &combination);
	if (selection.entries.len == 0)
		return explain_no_match(store, query->selector);
	TRY(selection_check_kinds(&selection, query->selector));
	struct assemble_request request = {&selection, query->tag_options, query->wants_all_labels};
	TRY(assemble_profile(store, &request, profile));

	profile->coverage = profile_intern(profile, buffer_span(&combination.description));
	profile->rate_nanos = combination.rate_nanos;
	profile->lacks_counts = combination.is_average;
	if (combination.is_snapshot) // The stored duration is that of the counters beside it.
		profile->duration_nanos = 0;
	return NULL;
}

struct error *store_read(struct store *store, const struct store_query *query,
			 struct profile *profile)
{
	TRY(begin_reading(store));
	return end_query(store, read_profile(store, query, profile));
}

struct error *store_check(struct store *store, struct diag *diag, uint64_t *profile_count_out)
{
	TRY(begin_reading(store));
	return end_reading(store, check_everything(store, diag, profile_count_out));
}

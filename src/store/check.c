#include "store/check.h"

#include <inttypes.h>

#include "store/assemble.h"

static struct error *find_missing(struct store *store, const struct selector *selector,
				  struct loss *loss)
{
	if (!store->backend->find_missing)
		return NULL;
	TRY(store->backend->find_missing(store, selector ? &selector->type : NULL,
					 selector ? selector->range : ALL_TIME, loss));
	if (loss->count == 0)
		return NULL;
	CLEANUP(buffer_deinit) struct buffer text = {0};
	buffer_printf(&text,
		      "a shard has lost data or left the cluster, with %" PRIu64 " profile%s",
		      loss->count, loss->count == 1 ? " from " : "s from ");
	times_print(&text, loss->first);
	buffer_add_string(&text, " to ");
	times_print(&text, loss->last);
	return backend_damaged(buffer_string(&text));
}

struct error *check_listing(struct store *store, const struct selector *selector)
{
	return find_missing(store, selector, &(struct loss){0});
}

struct checker {
	struct store *store;
	struct number_map profiles;
	struct loss loss; // Only its last time is exact.
};

static void checker_deinit(struct checker *checker)
{
	number_map_deinit(&checker->profiles);
}

static struct error *read_back(struct store *store, const struct selection *whole,
			       struct entry *first, struct entry *end)
{
	struct selection some = *whole;
	some.entries = (entry_vec){.items = first, .len = (size_t)(end - first)};
	CLEANUP(profile_destroyp) struct profile *profile = profile_create();
	return assemble_profile(store, &(struct assemble_request){&some, .is_trial = true},
				profile);
}

// Some of these entries are damaged. Halving finds the last that is.
static struct error *note_last_damaged(struct checker *checker, const struct selection *selection,
				       struct entry *first, struct entry *end)
{
	if (checker->loss.count && end[-1].time <= checker->loss.last)
		return NULL;
	while (end - first > 1) {
		struct entry *middle = first + (end - first) / 2;
		CLEANUP(error_destroyp)
		struct error *err = read_back(checker->store, selection, middle, end);
		if (err && !backend_is_damage(err))
			return TAKE(err);
		*(err ? &first : &end) = middle;
	}
	loss_add(&checker->loss, first->time);
	return NULL;
}

// A day at a time, since one day's copy of a stack could stand in for another's that is lost.
static struct error *read_series_back(struct checker *checker, const struct series *series)
{
	CLEANUP(selection_deinit) struct selection selection = {0};
	vec_push(&selection.series, {*series});
	TRY(selection_find_entries(&selection, checker->store, ALL_TIME));
	struct entry *entries = selection.entries.items;
	vec_for_each (entry, &selection.entries)
		number_map_intern(&checker->profiles, entry->rank, 0);
	for (size_t first, end = selection.entries.len; end > 0; end = first) {
		int32_t day = times_day(entries[end - 1].time);
		for (first = end; first > 0 && times_day(entries[first - 1].time) == day;)
			first--;
		CLEANUP(error_destroyp)
		struct error *err =
			read_back(checker->store, &selection, entries + first, entries + end);
		if (err && backend_is_damage(err))
			TRY(note_last_damaged(checker, &selection, entries + first, entries + end));
		TRY(TAKE(err));
	}
	return NULL;
}

// Pasted without the store's name, the command would prune the default store.
static void print_prune_command(const struct store *store, int64_t last, struct buffer *out)
{
	buffer_add_string(out, "stacktop store prune -before=");
	times_print(out, MIN(last, INT64_MAX - 1) + 1);
	buffer_add_string(out, " -store='");
	for (const char *c = store->name; *c; c++)
		buffer_add(out, *c == '\'' ? SPAN("'\\''") : (struct span){c, 1});
	buffer_add_char(out, '\'');
}

static struct error *explain_faults(const struct checker *checker, size_t fault_count,
				    size_t series_count)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	if (fault_count)
		buffer_printf(&text, "%zu of %zu series do not read back", fault_count,
			      series_count);
	else
		buffer_add_string(&text, "profiles are missing");
	if (checker->loss.count) {
		buffer_add_string(&text,
				  ". Bring the data back, or remove the last damaged profile "
				  "and all before it: ");
		print_prune_command(checker->store, checker->loss.last, &text);
	}
	return error_new("%s", buffer_string(&text));
}

struct error *check_everything(struct store *store, struct diag *diag, uint64_t *profile_count_out)
{
	CLEANUP(checker_deinit) struct checker checker = {store};
	CLEANUP(error_destroyp) struct error *missing = find_missing(store, NULL, &checker.loss);
	if (missing && !backend_is_damage(missing))
		return TAKE(missing);
	if (missing)
		diag_warn(diag, "%s", error_message(missing));

	CLEANUP(selection_deinit) struct selection all = {0};
	TRY(selection_find_series(&all, store, NULL));
	size_t fault_count = 0;
	vec_for_each (chosen, &all.series) {
		const struct series *series = &chosen->series;
		size_t done = (size_t)(chosen - all.series.items);
		diag_progress(diag, (double)done / (double)all.series.len, "Checking");
		CLEANUP(error_destroyp) struct error *err = read_series_back(&checker, series);
		if (err)
			diag_warn(diag, "%s%s: %s", series->type.data, series->labels.data,
				  error_message(err));
		fault_count += err != NULL;
	}
	diag_progress_end(diag);
	*profile_count_out = checker.profiles.count;
	if (missing || fault_count)
		return explain_faults(&checker, fault_count, all.series.len);
	return store->backend->check ? store->backend->check(store) : NULL;
}

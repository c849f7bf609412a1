#include "source/gather.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/parallel.h"
#include "model/labels.h"
#include "source/pid.h"
#include "transform/merge/merge.h"

enum { MAX_WAITING_THREADS = 256 };

// A contiguous part of the sources, which one thread loads. Joining the lanes in order then numbers
// everything as a single thread would have.
struct lane {
	size_t first, end;
	struct merger merger;
	struct profile *lone;	// The only profile so far, which is not merged until another comes.
	struct profile *misfit; // One that could not be merged.
	size_t loaded;
	bool has_broken_sum; // A merge failed halfway.
	bool has_transitory_source;
	bool has_doubted; // One warning about a binary stands for many.
	struct diag diag;
	struct error *err;
};

struct gathering {
	const struct gather_request *request;
	string_vec names;
	struct error **failures; // By name.
	struct lane *lanes;
	size_t lane_count, stride;
	struct diag *diag;
};

static void gathering_deinit(struct gathering *all)
{
	for (size_t i = 0; i < all->lane_count; i++) {
		profile_destroy(all->lanes[i].lone);
		profile_destroy(all->lanes[i].misfit);
		merger_deinit(&all->lanes[i].merger);
		diag_deinit(&all->lanes[i].diag);
		error_destroy(all->lanes[i].err);
	}
	for (size_t i = 0; all->failures && i < all->names.len; i++)
		error_destroy(all->failures[i]);
	free(all->failures);
	free(all->lanes);
	string_vec_deinit(&all->names);
}

static struct error *expand_folders(struct gathering *all)
{
	for (size_t i = 0; i < all->request->name_count; i++) {
		const char *name = all->request->names[i];
		struct stat status;
		if (stat(name, &status) != 0 || !S_ISDIR(status.st_mode)) {
			vec_push(&all->names, memory_string(name));
			continue;
		}
		size_t before = all->names.len;
		TRY(error_wrap(file_list_folder(name, &all->names), "%s", name));
		if (all->names.len == before)
			return error_new("%s: there are no profiles in this folder", name);
	}
	return NULL;
}

// If it fails, the input stays.
static struct error *merge_profile(struct lane *lane, struct profile **input)
{
	if (!*input)
		return NULL;
	size_t count = lane->merger.input_count;
	struct error *err = merger_add(&lane->merger, *input);
	lane->has_broken_sum = err && lane->merger.input_count > count;
	TRY(error_wrap(err, "%s", profile_string(*input, (*input)->source_name)));
	profile_destroy(TAKE(*input));
	return NULL;
}

struct loading {
	const struct source_kind *kind;
	const char *name;
	const struct source_settings *settings;
	struct profile *profile;
	struct diag *diag;
};

static struct error *run_loading(void *context)
{
	struct loading *loading = context;
	return loading->kind->load(loading->name, loading->settings, loading->profile,
				   loading->diag);
}

static struct error *load_source(struct gathering *all, struct lane *lane, size_t index)
{
	const char *name = all->names.items[index];
	const struct source_kind *kind = source_kind_of(name);
	AUTO_FREE char *display_name = source_display_name(name);
	CLEANUP(profile_destroyp)
	struct profile *profile = profile_create_sharing(lane->merger.sum.builder.profile->strings);
	profile->ignores_times = all->request->settings->ignores_times;

	// The first lane is first in order too, so it can speak at once, and show progress.
	struct diag *diag = lane == all->lanes ? all->diag : &lane->diag;
	diag->subject = display_name;
	struct loading loading = {kind, name, all->request->settings, profile, diag};
	// A recording has threads of its own, and holds its target.
	struct error *err =
		kind == &pid_source ? run_loading(&loading) : memory_try(run_loading, &loading);
	diag->subject = NULL;
	if (!err && profile->sample_types.len == 0)
		err = error_new("the profile has no sample types");
	all->failures[index] = error_wrap(err, "%s", display_name);
	if (err && lane->loaded == 0) { // Its strings may fill the memory.
		profile_destroy(TAKE(profile));
		merger_deinit(&lane->merger);
		merger_init(&lane->merger);
	}
	if (err)
		return NULL;

	profile->source_name = profile_intern(profile, span_of(display_name));
	if (all->request->labels_runs && all->names.len > 1)
		labels_set_on_all(profile,
				  (struct label){profile_intern(profile, SPAN(RUN_LABEL_KEY)),
						 .number = (int64_t)index});
	struct program_choice program = all->request->program;
	program.is_for_one &= all->names.len == 1;
	lane->has_doubted |= program_name(profile, &program, lane->has_doubted ? NULL : diag);
	lane->has_transitory_source |= kind->is_transitory;
	if (lane->loaded++ == 0) {
		lane->lone = TAKE(profile);
		return NULL;
	}
	lane->misfit = TAKE(profile);
	TRY(merge_profile(lane, &lane->lone));
	return merge_profile(lane, &lane->misfit);
}

static void load_lane(void *context, size_t index)
{
	struct gathering *all = context;
	struct lane *lane = &all->lanes[index];
	for (size_t i = lane->first; i < lane->end && !lane->err; i++)
		lane->err = load_source(all, lane, i);
}

static struct error *join_lanes(struct lane *lane, struct lane *later)
{
	TRY(TAKE(later->err));
	if (later->loaded == 0)
		return NULL;
	lane->has_transitory_source |= later->has_transitory_source;
	if (lane->loaded == 0) {
		struct lane emptied = *lane;
		lane->merger = later->merger;
		lane->lone = TAKE(later->lone);
		lane->loaded = later->loaded;
		later->merger = emptied.merger;
		return NULL;
	}
	lane->loaded += later->loaded;
	TRY(merge_profile(lane, &lane->lone));
	TRY(merge_profile(lane, &later->lone));
	struct profile *sum = later->merger.sum.builder.profile;
	size_t count = lane->merger.input_count;
	struct error *err = merger_absorb(&lane->merger, &later->merger);
	lane->has_broken_sum = err && lane->merger.input_count > count;
	TRY(error_wrap(err, "%s", profile_string(sum, sum->source_name)));
	merger_deinit(&later->merger);
	return NULL;
}

static void join_pair(void *context, size_t pair)
{
	struct gathering *all = context;
	size_t first = pair * 2 * all->stride;
	struct lane *lane = &all->lanes[first];
	if (first + all->stride < all->lane_count && !lane->err)
		lane->err = join_lanes(lane, lane + all->stride);
}

static size_t count_threads(const string_vec *names)
{
	vec_for_each (name, names)
		if (names->len > 1 && source_kind_of(*name)->waits)
			return MAX_WAITING_THREADS;
	return parallel_cores();
}

static void load_all(struct gathering *all)
{
	size_t count = all->names.len, threads = count_threads(&all->names);
	all->failures = NEW_ARRAY(struct error *, count);
	all->lane_count = MIN(threads, count);
	all->lanes = NEW_ARRAY(struct lane, all->lane_count);
	for (size_t i = 0; i < all->lane_count; i++) {
		all->lanes[i].first = parallel_split(count, all->lane_count, i);
		all->lanes[i].end = parallel_split(count, all->lane_count, i + 1);
		merger_init(&all->lanes[i].merger);
	}
	parallel_for(all->lane_count, all->lane_count, load_lane, all);
	for (size_t i = 0; i < all->lane_count; i++)
		diag_forward(&all->lanes[i].diag, all->diag);

	for (all->stride = 1; all->stride < all->lane_count; all->stride *= 2)
		parallel_for((all->lane_count - 1) / (2 * all->stride) + 1, parallel_cores(),
			     join_pair, all);
}

static struct error *report_failures(struct gathering *all)
{
	size_t loaded = all->lanes->loaded, count = all->names.len;
	if (count == 1)
		return TAKE(all->failures[0]);
	for (size_t i = 0; i < count; i++) {
		if (all->request->needs_all)
			TRY(TAKE(all->failures[i]));
		if (all->failures[i])
			diag_warn(all->diag, "skipping %s", error_message(all->failures[i]));
	}
	if (loaded && loaded < count)
		diag_warn(all->diag, "the result holds only %zu of %zu sources", loaded, count);
	return NULL;
}

static struct profile *take_result(struct lane *lane, size_t source_count)
{
	struct profile *profile = TAKE(lane->lone);
	if (profile) {
		lane->merger.sum.builder.profile->owns_strings = false;
		profile->owns_strings = true;
		return profile;
	}
	profile = merger_finish(&lane->merger);
	AUTO_FREE char *name = memory_printf(
		"%s and %zu more", profile_string(profile, profile->source_name), source_count - 1);
	profile->source_name = profile_intern(profile, span_of(name));
	return profile;
}

// Closes the gaps that failed sources left, which would pass for runs that took nothing.
static void number_runs(const struct gathering *all, struct profile *profile)
{
	AUTO_FREE uint32_t *numbers = NEW_ARRAY(uint32_t, all->names.len);
	for (size_t i = 0; i < all->names.len; i++) {
		numbers[i] = profile->run_count;
		profile->run_count += !all->failures[i];
	}
	str_id key = strtab_find(profile->strings, SPAN(RUN_LABEL_KEY));
	vec_for_each (label, &profile->labels)
		if (label->key == key && (uint64_t)label->number < all->names.len)
			label->number = numbers[label->number];
}

static void rescue_lanes(struct gathering *all)
{
	for (struct lane *lane = all->lanes; lane < all->lanes + all->lane_count; lane++) {
		bool has_sum = lane->merger.input_count && !lane->has_broken_sum;
		struct profile *left[] = {has_sum ? lane->merger.sum.builder.profile : NULL,
					  lane->lone, lane->misfit};
		for (size_t i = 0; i < ARRAY_LEN(left); i++)
			if (left[i] && lane->has_transitory_source)
				all->request->rescue(all->request->context, left[i], all->diag);
	}
}

struct error *gather_sources(const struct gather_request *request, struct diag *diag,
			     struct gather_result *result)
{
	CLEANUP(gathering_deinit) struct gathering all = {.request = request, .diag = diag};
	TRY(expand_folders(&all));
	if (all.names.len == 0)
		return error_new("no source was given");
	load_all(&all);

	struct lane *lane = all.lanes;
	struct error *err = lane->err ? TAKE(lane->err) : report_failures(&all);
	if (err && request->rescue)
		rescue_lanes(&all);
	TRY(err);
	if (lane->loaded == 0) {
		AUTO_FREE char *first = source_display_name(request->names[0]);
		return error_new("%s%s: no readable profiles", first,
				 request->name_count > 1 ? " and the other sources" : "");
	}
	*result = (struct gather_result){take_result(lane, lane->loaded),
					 lane->has_transitory_source};
	if (request->labels_runs)
		number_runs(&all, result->profile);
	return NULL;
}

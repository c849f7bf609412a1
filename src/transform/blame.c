#include "transform/blame.h"

#include "model/holder_stacks.h"

// Stands for the sample of a thread that has several different ones.
#define AMBIGUOUS (NO_INDEX - 1)

struct blamer {
	struct profile *view;
	struct {
		str_id thread, tid, holder, holder_tid, stack;
	} keys;
	uint8_t *marks;
	struct number_map stack_index;
	struct number_map threads; // From an identity to an index of `samples`.
	index_vec samples;
	struct number_map frames; // From a holder's name to its location.
	uint64_t last_function_id, last_location_id;
};

static void blamer_deinit(struct blamer *blamer)
{
	free(blamer->marks);
	number_map_deinit(&blamer->stack_index);
	number_map_deinit(&blamer->threads);
	number_map_deinit(&blamer->frames);
	vec_deinit(&blamer->samples);
}

static str_id key_of(const struct profile *profile, const char *key)
{
	return strtab_find(profile->strings, span_of(key));
}

// A thread goes by its id, or without one by its name. The two sides of a diff stay apart.
static uint64_t identity(const struct blamer *blamer, uint32_t set, str_id id_key, str_id name_key)
{
	struct label_list labels = labels_of(blamer->view, set);
	const struct label *id = labels_find_number(labels, id_key);
	const struct label *name = labels_find_text(labels, name_key);
	if (!id && !name)
		return 0;
	return (id ? (uint64_t)id->number << 3 | 4 : (uint64_t)name->text << 3 | 2) |
	       (blamer->marks[set] & MARK_BASE ? 1 : 0);
}

static uint64_t thread_of(const struct blamer *blamer, const struct sample *sample)
{
	return identity(blamer, sample->label_set, blamer->keys.tid, blamer->keys.thread);
}

static uint64_t holder_of(const struct blamer *blamer, const struct sample *sample)
{
	return identity(blamer, sample->label_set, blamer->keys.holder_tid, blamer->keys.holder);
}

static bool is_doing_the_same(const struct blamer *blamer, const struct sample *a,
			      const struct sample *b)
{
	return a->depth == b->depth && holder_of(blamer, a) == holder_of(blamer, b) &&
	       (!a->depth || memcmp(profile_stack(blamer->view, a), profile_stack(blamer->view, b),
				    a->depth * sizeof(uint32_t)) == 0);
}

static void index_threads(struct blamer *blamer)
{
	const struct sample *samples = blamer->view->samples.items;
	for (uint32_t i = 0; i < blamer->view->samples.len; i++) {
		uint64_t thread = thread_of(blamer, &samples[i]);
		if (!thread)
			continue;
		uint32_t at =
			number_map_intern(&blamer->threads, thread, (uint32_t)blamer->samples.len);
		if (at == blamer->samples.len)
			vec_push(&blamer->samples, i);
		uint32_t *known = &blamer->samples.items[at];
		if (*known != AMBIGUOUS &&
		    !is_doing_the_same(blamer, &samples[*known], &samples[i]))
			*known = AMBIGUOUS;
	}
}

static const struct sample *find_thread(const struct blamer *blamer, uint64_t thread)
{
	uint32_t at = number_map_get(&blamer->threads, thread);
	return at == NO_INDEX || blamer->samples.items[at] == AMBIGUOUS
		       ? NULL
		       : &blamer->view->samples.items[blamer->samples.items[at]];
}

static uint32_t held_by_frame(struct blamer *blamer, str_id holder)
{
	struct profile *view = blamer->view;
	uint32_t next = (uint32_t)view->locations.len;
	if (number_map_intern(&blamer->frames, holder, next) == next) {
		struct function function = {.id = ++blamer->last_function_id,
					    .name = holder_stacks_frame_name(view, holder)};
		struct line line = {.function = profile_add_function(view, function)};
		profile_add_location(
			view,
			(struct location){.id = ++blamer->last_location_id, .mapping = NO_INDEX},
			&line, 1);
	}
	return number_map_get(&blamer->frames, holder);
}

static const struct label *holder_label(const struct blamer *blamer, const struct sample *sample)
{
	return labels_find_text(labels_of(blamer->view, sample->label_set), blamer->keys.holder);
}

// Appends the frames below a waiter, the leaf first. A cycle ends with the name that closes it.
static void add_chain(struct blamer *blamer, const struct sample *waiter, index_vec *frames)
{
	struct link {
		str_id name;
		const struct sample *sample;
	} chain[MAX_HOLDER_CHAIN];
	size_t count = 0;
	for (const struct sample *at = waiter;
	     at && count < MAX_HOLDER_CHAIN && holder_label(blamer, at);) {
		uint64_t holder = holder_of(blamer, at);
		const struct sample *next =
			holder == thread_of(blamer, waiter) ? NULL : find_thread(blamer, holder);
		for (size_t i = 0; i < count; i++)
			next = chain[i].sample == next ? NULL : next;
		chain[count++] = (struct link){holder_label(blamer, at)->text, next};
		at = next;
	}
	while (count--) {
		const struct sample *sample = chain[count].sample;
		if (sample)
			vec_append(frames, profile_stack(blamer->view, sample), sample->depth);
		vec_push(frames, held_by_frame(blamer, chain[count].name));
	}
}

// As in a file that was written with -blame.
static bool is_blamed(const struct profile *view, const struct sample *sample)
{
	for (size_t i = 0; i < sample->depth; i++) {
		const struct location *location =
			&view->locations.items[profile_stack(view, sample)[i]];
		if (location->line_count != 1)
			continue;
		str_id name = view->functions.items[profile_lines(view, location)->function].name;
		if (span_starts_with(profile_text(view, name), HELD_BY_PREFIX))
			return true;
	}
	return false;
}

// Returns whether the sample names a holder.
static bool add_holders(struct blamer *blamer, const struct sample *sample, index_vec *frames)
{
	struct profile *view = blamer->view;
	struct label_list labels = labels_of(view, sample->label_set);
	const struct holder_stack *stack = holder_stacks_of(view, &blamer->stack_index, labels);
	if (!stack && !holder_label(blamer, sample))
		return false;
	if (is_blamed(view, sample))
		return true;
	if (stack)
		vec_append(frames, holder_stacks_frames(view, stack), stack->depth);
	else if (labels_find_number(labels, blamer->keys.stack)) // Its table has been lost.
		vec_push(frames, held_by_frame(blamer, holder_label(blamer, sample)->text));
	else
		add_chain(blamer, sample, frames);
	return true;
}

void blame_add_frames(struct profile *view, struct diag *diag)
{
	CLEANUP(blamer_deinit)
	struct blamer blamer = {
		.view = view,
		.keys = {key_of(view, "thread"), key_of(view, "tid"),
			 key_of(view, HOLDER_LABEL_KEY), key_of(view, HOLDER_TID_LABEL_KEY),
			 key_of(view, HOLDER_STACK_LABEL_KEY)},
		.marks = labels_find_marks(view),
	};
	vec_for_each (function, &view->functions)
		blamer.last_function_id = MAX(blamer.last_function_id, function->id);
	vec_for_each (location, &view->locations)
		blamer.last_location_id = MAX(blamer.last_location_id, location->id);
	// Only in a profile of one moment is a thread's sample what it did while another waited.
	if (!view->duration_nanos)
		index_threads(&blamer);

	index_vec frames = {0};
	__typeof__(view->samples) samples = {0};
	bool has_holders = false;
	vec_for_each (sample, &view->samples) {
		size_t first = frames.len;
		has_holders |= add_holders(&blamer, sample, &frames);
		vec_append(&frames, profile_stack(view, sample), sample->depth);
		vec_push(&samples, {first, (uint32_t)(frames.len - first), sample->label_set});
	}
	vec_deinit(&view->frames);
	vec_deinit(&view->samples);
	view->frames = frames;
	view->samples = samples;
	if (!has_holders)
		diag_warn(diag, "blame: no sample names the holder of a lock; recordings of wall "
				"time, snapshots, cores and Java dumps can");
}

static bool is_not_key(void *key, const struct label *label)
{
	return label->key != *(const str_id *)key;
}

void blame_hide_keys(struct profile *view)
{
	str_id key = key_of(view, HOLDER_STACK_LABEL_KEY);
	if (key != NO_INDEX)
		labels_retain(view, is_not_key, &key);
}

#include "format/dump/java/java_waits.h"

#include <inttypes.h>

// In place of an index, where a key does not lead to one thread.
#define NOBODY (NO_INDEX - 1)

void java_waits_deinit(struct java_waits *waits)
{
	vec_deinit(&waits->threads);
	number_map_deinit(&waits->by_name);
	number_map_deinit(&waits->by_id);
	number_map_deinit(&waits->by_name_and_id);
	number_map_deinit(&waits->holders[JAVA_MONITOR]);
	number_map_deinit(&waits->holders[JAVA_SYNCHRONIZER]);
	number_map_deinit(&waits->by_name_and_stack);
	number_map_deinit(&waits->reported);
	number_map_deinit(&waits->reported_waits);
	*waits = (struct java_waits){0};
}

static void set_index(struct number_map *map, uint64_t key, uint32_t index)
{
	number_map_intern(map, key, index);
	number_map_slot(map, key)->value_plus_one = index + 1;
}

static void index_last_thread(struct java_waits *waits, struct number_map *map, uint64_t key)
{
	uint32_t last = (uint32_t)waits->threads.len - 1;
	if (number_map_intern(map, key, last) != last)
		set_index(map, key, NOBODY);
}

static const struct java_thread *find_thread(const struct java_waits *waits,
					     const struct number_map *map, uint64_t key)
{
	uint32_t index = number_map_get(map, key);
	return index < waits->threads.len ? &waits->threads.items[index] : NULL;
}

static uint64_t name_and_id(const struct java_thread *thread)
{
	return hash_mix(hash_mix(0, (uint64_t)thread->id), thread->name);
}

static uint64_t name_and_stack(str_id name, const uint32_t *stack, size_t depth)
{
	return hash_mix(hash_bytes(stack, depth * sizeof(*stack)), name);
}

// Only a counted thread shows a new moment by coming again: some tools print a heading twice.
void java_waits_index(struct java_waits *waits, const struct dump *dump)
{
	if (waits->indexed == waits->threads.len)
		return;
	waits->indexed = waits->threads.len;
	struct java_thread *thread = &vec_last(&waits->threads);
	thread->sample = dump->counted;
	if (thread->sample == NO_INDEX)
		return;
	index_last_thread(waits, &waits->by_name, thread->name);
	index_last_thread(waits, &waits->by_name_and_id, name_and_id(thread));
	if (thread->id)
		index_last_thread(waits, &waits->by_id, (uint64_t)thread->id);

	const struct profile *profile = dump->builder.profile;
	const struct sample *sample = &profile->samples.items[thread->sample];
	uint64_t key = name_and_stack(thread->name, profile_stack(profile, sample), sample->depth);
	thread->twin = number_map_get(&waits->by_name_and_stack, key);
	set_index(&waits->by_name_and_stack, key, (uint32_t)waits->threads.len - 1);
}

struct java_thread *java_waits_take_repeated(struct java_waits *waits, str_id name,
					     const index_vec *stack)
{
	uint64_t key = name_and_stack(name, stack->items, stack->len);
	uint32_t index = number_map_get(&waits->by_name_and_stack, key);
	if (index >= waits->threads.len)
		return NULL;
	struct java_thread *thread = &waits->threads.items[index];
	set_index(&waits->by_name_and_stack, key, MIN(thread->twin, NOBODY));
	return thread;
}

void java_waits_open_thread(struct java_waits *waits, struct dump *dump,
			    const struct java_heading *heading)
{
	// A virtual thread mostly has no name.
	struct span name = heading->name.len ? heading->name : SPAN("(unnamed)");
	struct java_thread thread = {profile_intern(dump->builder.profile, name), heading->id,
				     heading->tid};
	java_waits_index(waits, dump);
	if (number_map_get(&waits->by_name_and_id, name_and_id(&thread)) != NO_INDEX)
		java_waits_settle(waits, dump);
	vec_push(&waits->threads, thread);
	waits->lists_synchronizers = false;
	dump_open(dump, name);
	dump_label(dump, "state", heading->state);
	dump_label_number(dump, "tid", heading->tid);
}

void java_waits_add_wait(struct java_waits *waits, struct dump *dump, struct java_lock lock)
{
	if (!waits->threads.len || !lock.address || vec_last(&waits->threads).lock)
		return;
	dump->name.len = 0;
	for (size_t i = 0; i < lock.class_name.len; i++) // jhsdb spells some with slashes.
		buffer_add_char(
			&dump->name,
			(char)(lock.class_name.data[i] == '/' ? '.' : lock.class_name.data[i]));
	buffer_printf(&dump->name, "@%" PRIx64, lock.address);
	struct java_thread *thread = &vec_last(&waits->threads);
	thread->lock = profile_intern(dump->builder.profile, buffer_span(&dump->name));
	thread->address = lock.address;
}

void java_waits_add_owner(struct java_waits *waits, struct java_owner owner)
{
	if (waits->threads.len)
		vec_last(&waits->threads).owner = owner;
}

// Android may have native frames first.
static bool has_frame(const struct profile *profile, const uint32_t *stack, size_t depth,
		      const char *start)
{
	for (size_t i = 0; i < depth; i++) {
		const struct line *line =
			profile_lines(profile, &profile->locations.items[stack[i]]);
		const struct function *function = &profile->functions.items[line->function];
		if (!function->system_name)
			return span_contains(profile_text(profile, function->name), start);
	}
	return false;
}

static bool is_in_wait(const struct profile *profile, const uint32_t *stack, size_t depth)
{
	return has_frame(profile, stack, depth, "java.lang.Object.wait") ||
	       has_frame(profile, stack, depth, "java.lang.Thread.sleep");
}

void java_waits_add_held(struct java_waits *waits, const struct dump *dump,
			 enum java_lock_kind kind, uint64_t address)
{
	if (!waits->threads.len || !address)
		return;
	// Object.wait() releases a monitor that is still listed. If the dump does not say which,
	// it may be any.
	const struct java_thread *thread = &vec_last(&waits->threads);
	bool may_be_released = thread->lock ? thread->address == address
					    : has_frame(dump->builder.profile, dump->stack.items,
							dump->stack.len, "java.lang.Object.wait");
	if (kind == JAVA_SYNCHRONIZER || !may_be_released)
		index_last_thread(waits, &waits->holders[kind], address);
}

void java_waits_add_reported(struct java_waits *waits, str_id waiter, uint64_t address,
			     str_id holder)
{
	number_map_intern(&waits->reported_waits, hash_mix(hash_mix(0, address), waiter), 0);
	number_map_intern(&waits->reported, address, holder);
}

bool java_waits_is_reported(const struct java_waits *waits, uint64_t address)
{
	return waits->threads.len &&
	       number_map_get(&waits->reported_waits,
			      hash_mix(hash_mix(0, address), vec_last(&waits->threads).name)) !=
		       NO_INDEX;
}

static struct java_thread find_owner(const struct java_waits *waits,
				     const struct java_thread *waiter, struct java_owner owner)
{
	const struct java_thread *found =
		owner.id ? find_thread(waits, &waits->by_id, (uint64_t)owner.id)
			 : find_thread(waits, &waits->by_name, owner.name);
	if (found && (!owner.name || owner.name == found->name))
		return *found;
	return (struct java_thread){owner.name, owner.id,
				    !found && waiter->tid == waiter->id ? owner.id : 0};
}

static bool is_blocked(const struct profile *profile, const struct sample *sample)
{
	const struct label *state = labels_find_text(labels_of(profile, sample->label_set),
						     strtab_find(profile->strings, SPAN("state")));
	return state &&
	       token_is_among(profile_text(profile, state->text), "BLOCKED Blocked MONITOR");
}

// The result has no name if the holder is unknown.
static struct java_thread find_holder(const struct java_waits *waits, const struct profile *profile,
				      const struct java_thread *waiter)
{
	const struct sample *sample = &profile->samples.items[waiter->sample];
	const uint32_t *stack = profile_stack(profile, sample);
	// It waits for a notification, whoever has the monitor meanwhile.
	if (is_in_wait(profile, stack, sample->depth) && !is_blocked(profile, sample))
		return (struct java_thread){0};
	if (waiter->owner.name || waiter->owner.id)
		return find_owner(waits, waiter, waiter->owner);
	bool is_parked = has_frame(profile, stack, sample->depth, "Unsafe.park") ||
			 has_frame(profile, stack, sample->depth, "VirtualThread.park");
	const struct java_thread *holder =
		find_thread(waits, &waits->holders[is_parked ? JAVA_SYNCHRONIZER : JAVA_MONITOR],
			    waiter->address);
	if (holder)
		return *holder;
	str_id name = number_map_get(&waits->reported, waiter->address);
	return name == NO_INDEX ? (struct java_thread){0}
				: find_owner(waits, waiter, (struct java_owner){name});
}

// Moves the waiter's count to a sample with the further labels.
static void label_waiter(struct dump *dump, const struct java_thread *waiter,
			 struct java_thread holder)
{
	struct profile *profile = dump->builder.profile;
	dump_reopen(dump, waiter->sample);
	dump_label(dump, "deadlock", profile_text(profile, waiter->deadlock));
	dump_label(dump, LOCK_LABEL_KEY, profile_text(profile, waiter->lock));
	if (holder.name && (holder.name != waiter->name || holder.id != waiter->id)) {
		dump_label(dump, HOLDER_LABEL_KEY, profile_text(profile, holder.name));
		dump_label_number(dump, HOLDER_TID_LABEL_KEY, holder.tid);
	}
	dump_close(dump);
}

void java_waits_settle(struct java_waits *waits, struct dump *dump)
{
	dump->builder.profile->lacks_idle_labels = true;
	java_waits_index(waits, dump);
	vec_for_each (thread, &waits->threads)
		if (thread->sample != NO_INDEX &&
		    (thread->lock || thread->deadlock || thread->owner.name || thread->owner.id))
			label_waiter(dump, thread,
				     find_holder(waits, dump->builder.profile, thread));
	java_waits_deinit(waits);
}

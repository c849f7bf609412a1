#include "sampler/go/goroutine_labels.h"

enum { QUOTA = 16 };

static void quota_deinit(struct quota *quota)
{
	number_map_deinit(&quota->admitted);
	number_map_deinit(&quota->group_indexes);
	vec_deinit(&quota->counts);
}

void goroutine_labels_deinit(struct goroutine_labels *known)
{
	quota_deinit(&known->ids);
	quota_deinit(&known->locks);
}

static bool admit(struct quota *quota, uint64_t group, uint64_t member)
{
	if (number_map_get(&quota->admitted, member) != NO_INDEX)
		return true;
	uint32_t index =
		number_map_intern(&quota->group_indexes, group, (uint32_t)quota->counts.len);
	if (index == quota->counts.len)
		vec_push(&quota->counts, 0);
	if (quota->counts.items[index] == QUOTA)
		return false;
	quota->counts.items[index]++;
	number_map_intern(&quota->admitted, member, 0);
	return true;
}

// An address is used again for other channels, so it counts anew in each stack.
static bool admit_lock(struct quota *locks, const struct stack *stack)
{
	uint64_t hash = 0;
	vec_for_each (frame, &stack->frames)
		hash = hash_mix(hash, frame->address);
	return admit(locks, hash, hash_mix(hash, stack->goroutine.lock));
}

void goroutine_labels_apply(struct goroutine_labels *known, struct profile *profile,
			    struct stack *stack, struct sample_labels *labels)
{
	const struct goroutine *goroutine = &stack->goroutine;
	if (!goroutine->id)
		return;
	labels->tid = 0;
	struct span start = goroutine->start_function;
	labels->thread = profile_intern(profile, start);
	if (admit(&known->ids, hash_bytes(start.data, start.len), goroutine->id))
		labels->goroutine = (int64_t)goroutine->id;
	labels->is_parked = goroutine->is_parked;
	if (goroutine->wait_reason.len || labels->is_blocked)
		labels->wait_reason =
			profile_intern(profile, goroutine->wait_reason.len ? goroutine->wait_reason
									   : SPAN("syscall"));
	if (goroutine->lock && admit_lock(&known->locks, stack))
		vec_push(&stack->labels, {LOCK_LABEL_KEY, goroutine->lock_name});
}

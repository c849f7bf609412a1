#include "wait/thread_ids.h"

#include "base/clock.h"
#include "base/hash.h"
#include "wait/process_tree.h"

#define SEARCH_PERIOD NANOS_PER_SECOND

static struct known_id *slot_of(struct thread_ids *ids, struct waiter waiter, pid_t inner_tid)
{
	return &ids->slots[(hash_mix(0, (uintptr_t)waiter.reader) + (uint32_t)inner_tid) %
			   THREAD_ID_SLOTS];
}

static pid_t inner_tid_of(struct target target, pid_t tid)
{
	return target.kind->inner_tid(target_through(target, tid));
}

// Those that it meets on the way are noted too. The newest come first, as the others are known.
static pid_t search_process(struct thread_ids *ids, struct waiter waiter, pid_t inner_tid)
{
	struct target target = waiter.target;
	const struct target_system *system = target.kind->system;
	if (system && system->has_thread(target, inner_tid) &&
	    inner_tid_of(target, inner_tid) == inner_tid)
		return inner_tid;
	CLEANUP(vec_deinit) pid_vec tids = {0};
	target.kind->list_threads(target, &tids);
	for (size_t i = tids.len; i-- > 0;) {
		pid_t inner = inner_tid_of(target, tids.items[i]);
		if (inner == inner_tid)
			return tids.items[i];
		*slot_of(ids, waiter, inner) =
			(struct known_id){waiter.reader, inner, tids.items[i]};
	}
	return 0;
}

static bool shares_memory(struct target target, uint64_t address, pid_t tid)
{
	CLEANUP(buffer_deinit) struct buffer maps = {0};
	struct maps_line line, wanted = {0};
	target.kind->read_maps(target, &maps);
	for (struct span rest = buffer_span(&maps); maps_next(&rest, &line);)
		if (address >= line.range.start && address < line.range.limit)
			wanted = line;
	if (!wanted.inode || !target.kind->read_maps(target_through(target, tid), &maps))
		return false;
	for (struct span rest = buffer_span(&maps); maps_next(&rest, &line);)
		if (line.inode == wanted.inode && line.device == wanted.device)
			return true;
	return false;
}

static pid_t search_sharers(struct target target, pid_t inner_tid, uint64_t address)
{
	if (inner_tid_of(target, inner_tid) == inner_tid &&
	    shares_memory(target, address, inner_tid))
		return inner_tid;
	CLEANUP(vec_deinit) pid_vec family = {0}, tids = {0};
	process_tree_list(target, &family);
	vec_for_each (pid, &family)
		if (pid != family.items && shares_memory(target, address, *pid))
			target.kind->list_threads(target_through(target, *pid), &tids);
	vec_for_each (tid, &tids)
		if (inner_tid_of(target, *tid) == inner_tid)
			return *tid;
	return 0;
}

static bool is_current(const struct known_id *known, struct target target)
{
	const struct target_system *system = target.kind->system;
	if (!known->tid)
		return clock_monotonic() < known->next_search;
	return !system ||
	       system->has_thread(known->is_outside ? target_through(target, known->tid) : target,
				  known->tid);
}

pid_t thread_ids_find(struct thread_ids *ids, struct waiter waiter, pid_t inner_tid,
		      uint64_t shared)
{
	if (inner_tid <= 0)
		return 0;
	struct known_id *known = slot_of(ids, waiter, inner_tid);
	if (known->process != waiter.reader || known->inner_tid != inner_tid ||
	    !is_current(known, waiter.target)) {
		pid_t tid = search_process(ids, waiter, inner_tid);
		bool is_outside = !tid && shared && waiter.target.kind->system;
		if (is_outside)
			tid = search_sharers(waiter.target, inner_tid, shared);
		*known = (struct known_id){waiter.reader, inner_tid, tid, is_outside,
					   clock_monotonic() + SEARCH_PERIOD};
	}
	return known->is_outside && !shared ? 0 : known->tid;
}

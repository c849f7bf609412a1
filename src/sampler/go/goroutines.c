#include "sampler/go/goroutines.h"

#include "sampler/accounting.h"

#define QUIET_AFTER (500 * NANOS_PER_MILLI)

// In peeks. Reading a stack costs as much as many of them.
enum { BUDGET_PER_SECOND = 80000, LEAST_BUDGET = 256, READ_COST = 8, READS_PER_PAUSE = 8 };

struct round {
	struct recorder *recorder;
	struct process *process;
	struct goroutine_set *set;
	int64_t budget;
	size_t reads;
};

static void account_until(struct recorder *recorder, struct goroutine_slot *slot,
			  struct moment until)
{
	if (until.time <= slot->seen.time)
		return;
	if (slot->stack.sample_plus_one)
		sink_add(&recorder->sink, NULL, slot->stack, weight_between(slot->seen, until));
	slot->seen = until;
}

static struct stack_ref open_stack(struct round *round)
{
	struct recorder *recorder = round->recorder;
	struct process *process = round->process;
	struct sample_labels labels = {.pid = process->pid,
				       .process = process->name,
				       .command = process->command.label,
				       .unit = process->unit,
				       .container = process->container};
	goroutine_labels_apply(&round->set->labels, recorder->sink.stacks.builder.profile,
			       &recorder->stack, &labels);
	return stack_table_open(&recorder->sink.stacks, &process->reader, &recorder->stack,
				recorder->stack.stop, &labels);
}

static void read_anew(struct round *round, uint32_t index)
{
	struct recorder *recorder = round->recorder;
	struct goroutine_slot *slot = &round->set->slots.items[index];
	// If it has missed some ticks, it is taken to have changed in the middle of them.
	struct moment change = recorder->clock.previous;
	if (slot->seen.tick < change.tick)
		change = (struct moment){(slot->seen.tick + change.tick) / 2,
					 (slot->seen.time + change.time) / 2};
	// A first look stands for all the time before, and is not put off for its cost.
	if (slot->changed_at) {
		account_until(recorder, slot, change);
		round->budget -= READ_COST;
	}

	slot->changed_at = recorder->clock.now.time;
	slot->stack = (struct stack_ref){0};
	if (stack_reader_read_goroutine(&round->process->reader, index, recorder->snapshot,
					&recorder->stack)) {
		slot->stamp = recorder->stack.goroutine.stamp;
		slot->stack = open_stack(round);
	}
	if (++round->reads % READS_PER_PAUSE == 0) // A stopped thread stands still until then.
		accounting_take_snapshots(recorder);
}

// Returns whether it has changed since an earlier look.
static bool look_at(struct round *round, uint32_t index)
{
	struct goroutine_slot *slot = &round->set->slots.items[index];
	uint64_t stamp = stack_reader_peek_goroutine(&round->process->reader, index);
	// Where nothing can be read, the process has just ended.
	bool has_changed = stamp && stamp != slot->stamp, is_first = !slot->changed_at;
	if (has_changed) {
		slot->stamp = stamp;
		read_anew(round, index);
	}
	account_until(round->recorder, slot, round->recorder->clock.now);
	round->budget--;
	return has_changed && !is_first;
}

static void look_at_active(struct round *round)
{
	struct goroutine_set *set = round->set;
	int64_t now = round->recorder->clock.now.time;
	for (size_t left = set->active.len; left && round->budget > 0; left--) {
		set->next_active %= set->active.len;
		uint32_t index = set->active.items[set->next_active++];
		struct goroutine_slot *slot = &set->slots.items[index];
		slot->is_active = look_at(round, index) || now - slot->changed_at < QUIET_AFTER;
	}
	size_t kept = 0, next = 0;
	for (size_t i = 0; i < set->active.len; i++) {
		if (!set->slots.items[set->active.items[i]].is_active)
			continue;
		next += i < set->next_active;
		set->active.items[kept++] = set->active.items[i];
	}
	set->active.len = kept;
	set->next_active = next;
}

static void look_at_quiet(struct round *round)
{
	struct goroutine_set *set = round->set;
	for (size_t left = set->slots.len; left && round->budget > 0; left--) {
		set->next_quiet %= set->slots.len;
		uint32_t index = (uint32_t)set->next_quiet++;
		struct goroutine_slot *slot = &set->slots.items[index];
		if (slot->is_active || slot->seen.tick == round->recorder->clock.now.tick ||
		    !look_at(round, index))
			continue;
		slot->is_active = true;
		vec_push(&set->active, index);
	}
}

// A process lives on after its main thread.
static struct target find_target(const struct process *process)
{
	vec_for_each (thread, &process->threads)
		if (!(*thread)->id.is_zombie && !(*thread)->id.is_gone)
			return live_target((*thread)->id.task.tid);
	return live_target(process->pid);
}

void goroutines_observe(struct recorder *recorder, struct process *process, bool is_last)
{
	if (recorder->settings->mode != SAMPLER_WALL)
		return;
	struct goroutine_set *set = &process->goroutines;
	size_t count = stack_reader_count_goroutines(&process->reader, find_target(process));
	if (count < set->slots.len) // It has ended, or runs another program.
		goroutines_end(recorder, process);
	while (set->slots.len < count) {
		// The first tick can be late too, and no look comes before it.
		struct moment born = recorder->clock.previous.tick ? recorder->clock.previous
								   : (struct moment){0};
		vec_push(&set->slots, {.seen = born});
	}
	int64_t budget =
		is_last ? INT64_MAX : MAX(BUDGET_PER_SECOND / recorder->settings->hz, LEAST_BUDGET);
	struct round round = {recorder, process, set, budget};
	look_at_active(&round);
	round.budget = budget;
	look_at_quiet(&round);
}

void goroutines_end(struct recorder *recorder, struct process *process)
{
	struct goroutine_set *set = &process->goroutines;
	vec_for_each (slot, &set->slots)
		account_until(recorder, slot, recorder->clock.previous);
	set->slots.len = set->active.len = 0;
}

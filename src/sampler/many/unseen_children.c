#include "sampler/many/unseen_children.h"

#include "sampler/cpu_totals.h"

void unseen_children_note(struct recorder *recorder, struct listed_process *parent,
			  int64_t children_clock)
{
	int64_t more = children_clock - parent->children_clock;
	parent->children_clock = children_clock;
	parent->unseen += more;
	struct process *process = more > cpu_totals_rounding() && parent->is_read
					  ? process_set_find(&recorder->processes, parent->pid)
					  : NULL;
	if (process)
		process->was_parent_at = recorder->clock.now.time;
}

// Takes the time of those that are gone off their parents' counts. Returns the time for which there
// is no such count. It may turn up in any, since an orphan is waited for by whoever adopts it.
static int64_t credit_parents(struct process_table *table)
{
	int64_t unclaimed = 0;
	for (size_t i = table->items.len; i-- > 0;) {
		const struct listed_process *child = &table->items.items[i];
		if (!child->is_gone)
			continue;
		int64_t known = child->accounted + child->children_clock - child->unseen;
		struct listed_process *parent = process_table_find(table, child->parent);
		if (parent &&
		    (parent->is_gone ? parent < child : parent->choice == CHOICE_FOLLOWED))
			parent->unseen -= known;
		else if (child->choice != CHOICE_PASSED_OVER || (child->is_excluded && !parent))
			unclaimed += known;
	}
	return unclaimed;
}

// A parent that ignores SIGCHLD counts no child, so a credit that nobody claims must expire. It
// lasts for one more sweep, since the child may have ended just after its parent's count was read.
void unseen_children_place(struct recorder *recorder)
{
	struct process_table *table = &recorder->table;
	if (recorder->settings->mode != SAMPLER_CPU || !sampler_wants_children(recorder->settings))
		return;
	int64_t rounding = cpu_totals_rounding(), expiring = table->unclaimed;
	table->unclaimed = credit_parents(table);
	vec_for_each (parent, &table->items) {
		if (parent->is_gone || parent->choice != CHOICE_FOLLOWED)
			parent->unseen = 0;
		table->unclaimed += MAX(-parent->unseen - rounding, 0);
		parent->unseen = MAX(parent->unseen, -rounding);
	}
	vec_for_each (parent, &table->items) {
		if (parent->unseen <= rounding)
			continue;
		int64_t nanos =
			weight_settle(weight_settle(parent->unseen, &expiring), &table->unclaimed);
		parent->unseen = 0;
		cpu_totals_place_children(recorder, parent->pid, table->swept_at, nanos);
	}
	table->swept_at = recorder->clock.now.time;
}

// analysis/stacks/stack_groups.h: equal stacks as groups, with what their labels say: for hangs and
// leaks.
#pragma once

#include "analysis/measure.h"
#include "analysis/waits/wait_graph.h"

// One value of a label, and how much of a group has it.
struct tally {
	str_id text;
	int64_t sum;
};

// Largest first.
typedef VEC(struct tally) tally_vec;

// Why a group comes first, or all zeros.
struct alarm {
	const char *key; // "crash", "panic" or "deadlock".
	str_id message;	 // That label's. 0 for a deadlock that the wait graph has.
};

struct stack_group {
	uint32_t sample; // One that has the stack.
	int64_t sum;	 // In a diff, the growth.
	int64_t base;	 // What a -diff_base had; the sources have sum + base.
	struct alarm alarm;
	bool is_idle;	 // All of it has the label `idle`.
	bool is_at_lock; // In a dump, one of its threads holds a lock that is wanted, or wants one.
	uint32_t first_member, member_count;
};

struct stack_groups {
	struct node_table *nodes;
	size_t column;
	struct wait_graph waits;
	// Alarms first, then those at locks, and the idle last. Among equals, the largest or those
	// that grew most.
	VEC(struct stack_group) groups;
	size_t crash_count; // The first so many groups have crashed or panicked.
	index_vec members;  // The samples of each group.
	uint8_t *marks;	    // By label set.
	bool is_diff;
	bool has_shared_stack; // One is in both the base and the sources, changed or not.
};

// Stacks are equal if they pass the same nodes, or if the sides of a diff only spell them
// differently (analysis/names/go_spelling.h). Groups with a sum of 0 are left out.
void stack_groups_init(struct stack_groups *groups, struct node_table *nodes, size_t column);
void stack_groups_deinit(struct stack_groups *groups);

// The values of a text label, such as "state", in a group, or with NULL in all samples.
// A base counts only where the sources have nothing. The caller releases the result.
tally_vec stack_groups_tally(const struct stack_groups *groups, const struct stack_group *group,
			     const char *key);

// How many threads were in a group, by their `tid`. 0 if that is not known, or if the values count
// threads already.
size_t stack_groups_count_threads(const struct stack_groups *groups,
				  const struct stack_group *group);

// The least and the greatest "wait" in a group, in seconds. Go leaves out a wait below a minute, so
// a sample without one counts as 0. Returns false if none has one.
bool stack_groups_wait(const struct stack_groups *groups, const struct stack_group *group,
		       int64_t *shortest_out, int64_t *longest_out);

struct repeat {
	size_t frames, times; // So many frames come so many more times.
};

// Recursion that is worth folding: the shortest cycle that ends with the frame at `last`, and goes
// on for long towards the root. It lies within the `printed` frames that stand above.
struct repeat stack_groups_find_repeat(const path_vec *path, size_t last, size_t printed);

// sampler/sink/stack_table.h: the profile being recorded. It grows with distinct stacks, not with
// time.
#pragma once

#include "model/builder.h"
#include "model/labels.h"
#include "runtime/stack_reader.h"
#include "sampler/settings.h"

// Beside those of enum unwind_stop, the reasons why a sample has no stack at all.
enum {
	STACK_HIDDEN = UNWIND_STOP_COUNT,
	STACK_SPARED, // The thread was not stopped, as that could have cut a write short.
	STACK_MISSED,
	STACK_EXITING, // The thread had left its code for good, so nothing is lacking.
	STACK_IN_EXEC, // Likewise it had left one program, and not yet entered the next.
	STACK_OUTCOME_COUNT,
};

// A stack with its labels, to which weight can be added. All zeros is none.
struct stack_ref {
	uint32_t sample_plus_one;
	uint8_t outcome;
};

#define UNSAMPLED_FRAME "[unsampled]"

struct sample_labels {
	pid_t pid, tid; // 0 leaves the label out.
	str_id process, thread;
	str_id command;		// If 0, the same as `process`.
	str_id unit, container; // 0 leaves the label out.
	bool is_blocked;
	int64_t syscall;
	// Of a goroutine.
	int64_t goroutine;
	str_id wait_reason;
	bool is_parked;
};

struct stack_table {
	struct builder builder;
	enum sampler_mode mode;
	struct hash_index mapping_index;
	// One for each mapping; NULL for unnamed generated code.
	VEC(struct code_file *) mapping_files;
	uint32_t kernel_mapping; // Or NO_INDEX.
	index_vec stack;
	label_vec labels;
};

void stack_table_init(struct stack_table *stack_table, struct profile *profile,
		      enum sampler_mode mode, int64_t period);
// For a caller that makes the sample types and the samples itself.
void stack_table_init_bare(struct stack_table *stack_table, struct profile *profile);
void stack_table_deinit(struct stack_table *stack_table);

// The first mapping names a profile's program. Call this first where there is no one program.
void stack_table_add_blank_mapping(struct stack_table *stack_table);

// `outcome` is an enum unwind_stop or one of the above. The reader has just read the stack.
struct stack_ref stack_table_open(struct stack_table *stack_table, struct stack_reader *reader,
				  const struct stack *stack, unsigned outcome,
				  const struct sample_labels *labels);

// Replaces the content of `locations` by those that such a sample would have. `stack` may be NULL.
void stack_table_locate(struct stack_table *stack_table, struct stack_reader *reader,
			const struct stack *stack, unsigned outcome, index_vec *locations);

// For time without a stack.
struct stack_ref stack_table_open_marked(struct stack_table *stack_table, unsigned outcome,
					 const struct sample_labels *labels);

// The same stack, with those of these labels that it lacks.
struct stack_ref stack_table_with_labels(struct stack_table *stack_table, struct stack_ref stack,
					 const struct label *more, size_t count);

// The same stack and labels, for a blocked thread that has woken but not yet moved.
struct stack_ref stack_table_as_running(struct stack_table *stack_table, struct stack_ref stack);

// Whether `stack` is whole, and the other is not or lacks only some innermost frames of it.
bool stack_table_refines(const struct stack_table *stack_table, struct stack_ref stack,
			 struct stack_ref other);

// After the profile has been copied, with these indexes for its mappings. NO_INDEX is for one that
// was left behind.
void stack_table_renumber_mappings(struct stack_table *stack_table, const uint32_t *indexes);

// Call this for each map before the two below. A process may start to name its generated code at
// any time.
void stack_table_close_map(struct stack_table *stack_table, struct code_map *map);

// Completes the mappings of a clone of the profile, and gives the recording the open files that
// they need.
void stack_table_describe_mappings(const struct stack_table *stack_table, struct profile *profile,
				   struct recording *recording);

// The same for the profile itself.
static inline void stack_table_finish(struct stack_table *stack_table, struct recording *recording)
{
	stack_table_describe_mappings(stack_table, stack_table->builder.profile, recording);
}

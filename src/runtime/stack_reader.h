// runtime/stack_reader.h: reads the stacks of one process, with the frames of its runtimes.
#pragma once

#include "base/file.h"
#include "runtime/table.h"
#include "target/code_map.h"

struct attached_runtime {
	const struct runtime *runtime;	    // NULL unless it is attached.
	const struct unwind_module *module; // The file that it was found in, attached or not.
	uint64_t bias;
	void *state;
	struct number_map locations; // For the caller: what it has made of each frame's key.
};

struct stack_reader {
	struct code_map code;
	bool is_native;	       // Script frames are not wanted.
	string_vec *refusals;  // Why runtimes were not attached, each once.
	uint64_t code_version; // Of the map, when runtimes were last sought in it.
	struct attached_runtime runtimes[RUNTIME_MAX_ROWS];
};

// `files` and `refusals` must outlive the reader. Processes may share them.
void stack_reader_init(struct stack_reader *reader, struct target target, struct code_files *files,
		       string_vec *refusals);
void stack_reader_deinit(struct stack_reader *reader);

// Frees all that a runtime has learnt of the process. The next read attaches it anew.
void stack_reader_forget_runtime(struct stack_reader *reader, uint32_t row);

// Marks the files that it refers to, for code_files_evict().
void stack_reader_mark_files(struct stack_reader *reader, int64_t now);

// Refreshes the map when that is due or may help. The frames' tags hold until the next call.
void stack_reader_read(struct stack_reader *reader, struct snapshot *snapshot, struct stack *stack);

// Likewise with the map as it is.
void stack_reader_read_mapped(struct stack_reader *reader, struct snapshot *snapshot,
			      struct stack *stack);

// Whether a snapshot without registers may give a stack.
bool stack_reader_needs_no_registers(struct stack_reader *reader, struct target target);

// How many slots for goroutines the process has: 0 unless it runs a Go that we know. Call it before
// each round of the two below.
size_t stack_reader_count_goroutines(struct stack_reader *reader, struct target target);
uint64_t stack_reader_peek_goroutine(struct stack_reader *reader, size_t slot);

// Returns false if the slot is free, or its goroutine is on a thread, running or in a system call.
// That one comes with its thread's stack, which then has a `goroutine.id`. The snapshot is only
// room. The labels are `created_by` and the program's own.
bool stack_reader_read_goroutine(struct stack_reader *reader, size_t slot,
				 struct snapshot *snapshot, struct stack *stack);

// The id of the goroutine that the thread is on by now, or 0.
uint64_t stack_reader_current_goroutine(struct stack_reader *reader, struct target thread);

void stack_deinit(struct stack *stack);

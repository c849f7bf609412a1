// runtime/runtime.h: what a language's runtime provides, so that stacks show the language's own
// frames. Each is a row of the table in table.c, and lives in a folder of its own.
//
// A stack is read in three steps, and a runtime joins in those that it needs:
//	tables	stand in for a file's call frame information (Go)
//	step	gets the unwinder through a frame of generated code
//	walk	then puts script frames in place of the native frames that run them
//
// The target's memory is untrusted, and changes while it is read. A walk is bounded, checks what
// it reads, and ends as incomplete when in doubt.
#pragma once

#include "target/snapshot.h"
#include "unwind/walker.h"

// The texts are borrowed from the runtime, until the next call to it.
struct script_line {
	struct span function, file;
	int64_t number, start_line;
};

typedef VEC(struct script_line) script_line_vec;

struct stack_label {
	const char *key;
	struct span text;
};

// Whose stack it is, in a Go program. Texts are borrowed as above.
struct goroutine {
	uint64_t id;	// 0 for a stack that is no goroutine's.
	uint64_t stamp; // As from peek_goroutine(), when it was read. Not set on a thread.
	struct span start_function;
	struct span wait_reason; // In a dump's words, as "select" or "runnable". Empty on a thread.
	bool is_parked;		 // It waits for more than a thread to run on.
	uint64_t lock;		 // The mutex, semaphore or channel that it waits for, or 0.
	struct span lock_name;	 // Its symbol, or else its address.
};

// Of one thread or goroutine at one moment. All zeros is empty. Texts are borrowed as above.
struct stack {
	unwind_frame_vec frames; // The leaf first.
	enum unwind_stop stop;
	struct unwind_space *space;	   // The code that the frames lie in.
	const struct kernel_stack *kernel; // The frames below those. Borrowed from the snapshot.
	struct span thread_name; // Empty unless a runtime knows it better than the kernel does.
	VEC(struct stack_label) labels;
	struct goroutine goroutine;
	bool needs_hold; // It can be read right only while the thread stands still.
};

// Where a process has the file that holds a runtime.
struct runtime_image {
	struct target target;
	struct elf_file *file; // It outlives the runtime's state.
	uint64_t bias;	       // An ELF address plus this is the address in the process.
	uint32_t row;	       // The tag of the runtime's script frames.
};

// A lock that is the runtime's own.
struct runtime_lock {
	uint64_t address;
	pid_t owner;	    // As the thread knows itself, or 0.
	bool records_owner; // Unlike a condition or a queue.
	bool is_retried;    // The thread does not give up when its sleep times out.
};

// All functions but detect() are optional.
struct runtime {
	const char *name;

	// Whether a program or library holds this runtime. It is asked once for each file.
	bool (*detect)(struct elf_file *file);
	struct unwind_tables (*open_tables)(struct elf_file *file);

	// Makes the state for one process, in which the runtime may not have started yet.
	// The error names a version or layout that is not known: stacks then stay native.
	// With neither a state nor an error, it is asked again when the process has mapped more
	// code.
	struct error *(*attach)(const struct runtime_image *image, void **state_out);
	void (*detach)(void *state);

	// If the walker stands on a frame of the runtime's, appends what that runs and moves on.
	enum unwind_step (*step)(void *state, struct snapshot *snapshot, struct walker *walker,
				 unwind_frame_vec *frames);
	void (*walk)(void *state, struct snapshot *snapshot, struct stack *stack);
	bool needs_no_registers; // Without any, walk() gives all but the innermost native callees.

	// Appends the lines of a script frame, the innermost inlined call first. The key is the
	// frame's address, and means the same for as long as the state lives. It is asked for
	// once, just after the first walk that gives it.
	void (*name_frame)(void *state, uint64_t key, script_line_vec *lines);

	// Whether the thread that the target is seen through, which has been walked and sleeps on
	// this futex, waits for a lock of the runtime's. If so, it appends the lock's name.
	bool (*find_lock)(void *state, struct target target, uint64_t futex, struct buffer *name,
			  struct runtime_lock *lock_out);

	// All four or none. Goroutines live in numbered slots, which are reused and never go away.
	// Counting them starts a round of looks. A peek is cheap, and gives a number that changes
	// when the slot's goroutine has run, or 0 if it fails. See stack_reader.h for reading one.
	size_t (*count_goroutines)(void *state, struct target target);
	uint64_t (*current_goroutine)(void *state, struct target thread);
	uint64_t (*peek_goroutine)(void *state, size_t slot);
	bool (*read_goroutine)(void *state, size_t slot, struct snapshot *snapshot,
			       struct stack *stack);
};

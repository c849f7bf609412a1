// target/core/dump.h: what an ELF core file of an x86-64 process says, as the kernel and gdb write
// it. All spans borrow from the file's bytes.
#pragma once

#include "base/error.h"
#include "object/elf/elf_file.h"
#include "target/arch.h"

struct core_thread {
	pid_t tid;
	struct task_call
		call;	  // With all registers. Its system call is one that the thread slept in.
	uint64_t pointer; // To the C library's record of the thread.
};

// Memory from `start` to `limit`. Its first `dumped` bytes were put into the core, and `bytes` is
// what a cut has left of those.
struct core_segment {
	uint64_t start, limit, dumped;
	struct span bytes;
	bool is_executable;
};

struct core_mapping {
	struct load_range range;
	struct span path;
};

// What ended the process. It came to the first thread.
struct core_signal {
	int number; // 0 if the process lived on.
	bool has_address;
	uint64_t address;
};

// All zeros is empty.
struct core_dump {
	pid_t pid;
	struct span name; // Of the process. Those of its threads are in no core.
	struct core_signal signal;
	uint64_t entry, vdso;	   // Addresses, or 0.
	uint64_t size, whole_size; // They differ if the file is truncated.
	VEC(struct core_thread) threads;
	VEC(struct core_segment) segments; // These two are sorted by address.
	VEC(struct core_mapping) mappings;
};

// Call core_dump_deinit() whether or not this fails. There is at least one thread if it does not.
struct error *core_dump_parse(struct core_dump *dump, struct span file);
void core_dump_deinit(struct core_dump *dump);

// These give NULL if the address lies in none.
const struct core_segment *core_dump_find_segment(const struct core_dump *dump, uint64_t address);
const struct core_mapping *core_dump_find_mapping(const struct core_dump *dump, uint64_t address);

// The bytes that the core has from an address to the end of its segment.
struct span core_dump_bytes_at(const struct core_dump *dump, uint64_t address);

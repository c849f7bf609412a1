// target/target.h: a process whose stacks are read, be it alive or dead. All that unwinds or reads
// a runtime goes through this interface. See live.h for one kind.
#pragma once

#include <sys/stat.h>

#include "base/buffer.h"
#include "target/maps.h"

typedef VEC(pid_t) pid_vec;

// A small value that owns nothing. It sees the process through one of its threads, since the main
// thread may have ended before the others.
struct target {
	const struct target_kind *kind;
	void *data; // The kind's own.
	pid_t tid;
};

struct target_kind {
	// Appends the ids of the threads.
	void (*list_threads)(struct target target, pid_vec *tids);

	// The id by which the thread knows itself, which differs in a container.
	pid_t (*inner_tid)(struct target target);

	// Replaces the content of `out` by lines for maps_next(). False once the process has ended.
	bool (*read_maps)(struct target target, struct buffer *out);

	// Returns how many bytes could be read.
	size_t (*read_memory)(struct target target, uint64_t address, void *out, size_t size);

	// The path of the main program, as the maps have it, or NULL. The caller frees it.
	char *(*program)(struct target target);

	// Where we find what the process knows as `path`. The caller frees it.
	char *(*local_path)(struct target target, const char *path);

	// A descriptor of the file behind a line of the maps, or -1.
	int (*open_mapped)(struct target target, const struct maps_line *line);

	// Optional: why a file cannot be the work of the process, as static text. NULL if it can.
	const char *(*deny_writing)(struct target target, const struct stat *file);

	// Optional: see system.h.
	const struct target_system *system;
};

static inline size_t target_read_some(struct target target, uint64_t address, void *out,
				      size_t size)
{
	return target.kind->read_memory(target, address, out, size);
}

static inline bool target_read(struct target target, uint64_t address, void *out, size_t size)
{
	return target_read_some(target, address, out, size) == size;
}

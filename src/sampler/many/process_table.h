// sampler/many/process_table.h: all processes that /proc shows, for a recording that chooses among
// them.
#pragma once

#include <sys/types.h>

#include "base/file.h"
#include "base/hash.h"

enum choice {
	CHOICE_PASSED_OVER,
	CHOICE_FOLLOWED,
	CHOICE_REFUSED, // It is wanted, and may not be read.
};

struct listed_process {
	pid_t pid, parent;
	int64_t start;	  // In clock ticks since boot. It tells apart two with one id.
	int64_t found_at; // In the recording's time, like the next three.
	int64_t visit_at, stat_read_at, cgroup_read_at;
	int64_t stat_clock; // Its CPU time when its stat was read.
	uint64_t name_hash;
	bool is_read, is_gone, is_parent;

	bool is_excluded; // It is the kernel's, or a stacktop.
	bool has_wanted_name, has_wanted_cgroup, has_wanted_parent;
	enum choice choice;

	int64_t cpu_clock, children_clock; // As in struct process.
	int64_t accounted;		   // Its CPU time that has been placed, or is not ours to.
	int64_t unseen;			   // That of its children which is neither.
};

struct process_table {
	VEC(struct listed_process) items; // In the order in which they were found.
	struct number_map indexes;	  // By id.
	pid_t last_pid;			  // The last id that the kernel had given out.
	int last_pid_file;
	int64_t sweep_at, swept_at;
	bool is_sweeping;  // In this tick.
	int64_t unclaimed; // See unseen_children.c.
	char *own_program; // Its base name.
	size_t refused_count;
	char *refusal; // Of the first of those.
};

void process_table_init(struct process_table *table);
void process_table_deinit(struct process_table *table);

// The results are borrowed until the table changes. The first gives NULL for an unknown id.
struct listed_process *process_table_find(const struct process_table *table, pid_t pid);
struct listed_process *process_table_intern(struct process_table *table, pid_t pid, int64_t now);

void process_table_set_parent(struct process_table *table, struct listed_process *entry,
			      pid_t parent);

// Adds the processes that were born since the last call. It is cheap, and may miss some.
void process_table_add_newborns(struct process_table *table, int64_t now);

// Adds all that are missing, and marks those that are gone.
void process_table_list(struct process_table *table, int64_t now);

void process_table_remove_gone(struct process_table *table);

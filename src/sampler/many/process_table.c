#include "sampler/many/process_table.h"

#include <fcntl.h>

#include "target/proc.h"

enum { MOST_PROBED_IDS = 1024 };

void process_table_init(struct process_table *table)
{
	int fd = open(PROC_LAST_PID_FILE, O_RDONLY | O_CLOEXEC);
	*table = (struct process_table){.last_pid_file = fd, .last_pid = proc_last_pid(fd)};
}

void process_table_deinit(struct process_table *table)
{
	file_closep(&table->last_pid_file);
	vec_deinit(&table->items);
	number_map_deinit(&table->indexes);
	free(table->own_program);
	free(table->refusal);
}

struct listed_process *process_table_find(const struct process_table *table, pid_t pid)
{
	uint32_t index = number_map_get(&table->indexes, (uint64_t)pid);
	return index == NO_INDEX ? NULL : &table->items.items[index];
}

struct listed_process *process_table_intern(struct process_table *table, pid_t pid, int64_t now)
{
	uint32_t index =
		number_map_intern(&table->indexes, (uint64_t)pid, (uint32_t)table->items.len);
	if (index == table->items.len)
		vec_push(&table->items, {.pid = pid, .found_at = now});
	return &table->items.items[index];
}

void process_table_set_parent(struct process_table *table, struct listed_process *entry,
			      pid_t parent)
{
	entry->parent = parent;
	struct listed_process *found = process_table_find(table, parent);
	if (found)
		found->is_parent = true;
}

// Ids are given out in order, to threads too. Only a process has a clock under its id.
void process_table_add_newborns(struct process_table *table, int64_t now)
{
	pid_t last = proc_last_pid(table->last_pid_file);
	int64_t used;
	for (pid_t pid = MAX(table->last_pid, last - MOST_PROBED_IDS) + 1; pid <= last; pid++)
		if (proc_cpu_time(pid, &used))
			process_table_intern(table, pid, now);
	table->last_pid = last;
}

void process_table_list(struct process_table *table, int64_t now)
{
	CLEANUP(file_closep) int folder = open("/proc", O_PATH | O_CLOEXEC);
	CLEANUP(vec_deinit) pid_vec pids = {0};
	proc_list_numbers(folder, &pids);
	CLEANUP(number_map_deinit) struct number_map listed = {0};
	vec_for_each (pid, &pids) {
		number_map_intern(&listed, (uint64_t)*pid, 0);
		process_table_intern(table, *pid, now);
	}
	// We are among them, so an empty listing has failed.
	vec_for_each (entry, &table->items)
		if (pids.len && number_map_get(&listed, (uint64_t)entry->pid) == NO_INDEX)
			entry->is_gone = true;
}

void process_table_remove_gone(struct process_table *table)
{
	size_t count = table->items.len;
	table->items.len = 0;
	for (size_t i = 0; i < count; i++)
		if (!table->items.items[i].is_gone)
			table->items.items[table->items.len++] = table->items.items[i];
	if (table->items.len == count)
		return;
	number_map_deinit(&table->indexes);
	table->indexes = (struct number_map){0};
	for (uint32_t i = 0; i < table->items.len; i++)
		number_map_intern(&table->indexes, (uint64_t)table->items.items[i].pid, i);
}

#include "wait/openers.h"

#include "base/clock.h"
#include "wait/process_tree.h"

#define SEARCH_PERIOD (500 * NANOS_PER_MILLI) // For one file.
#define MET_KEPT_FOR (5 * NANOS_PER_MILLI)
#define LONGEST_BURST (100 * NANOS_PER_MILLI)

enum { TIME_PER_SEARCH_TIME = 200, MAX_DESCRIPTORS = 8192 };

void openers_deinit(struct openers *openers)
{
	for (size_t i = 0; i < OPENERS_SLOTS; i++)
		vec_deinit(&openers->slots[i].openers);
	vec_deinit(&openers->met);
}

static struct known_file *slot_of(struct openers *openers, struct open_file file)
{
	struct known_file *known = &openers->slots[file.inode % OPENERS_SLOTS];
	if (known->file.inode != file.inode || known->file.device != file.device) {
		vec_deinit(&known->openers);
		*known = (struct known_file){file};
	}
	return known;
}

opener_vec *openers_of(struct openers *openers, struct open_file file)
{
	return &slot_of(openers, file)->openers;
}

bool opener_is_current(struct target target, const struct opener *opener)
{
	struct open_file now;
	return target.kind->system->describe(target_through(target, opener->pid), opener->fd,
					     &now) &&
	       now.inode == opener->inode && now.device == opener->device;
}

static void list_open_files(struct target target, const pid_vec *pids, opener_vec *met)
{
	const struct target_system *system = target.kind->system;
	vec_for_each (pid, pids) {
		struct target other = target_through(target, *pid);
		CLEANUP(vec_deinit) pid_vec fds = {0};
		system->list_descriptors(other, &fds);
		struct open_file file;
		vec_for_each (fd, &fds)
			if (met->len < MAX_DESCRIPTORS && system->describe(other, *fd, &file))
				vec_push(met, (struct opener){file.device, file.inode, *pid, *fd});
	}
}

bool openers_search(struct openers *openers, struct target target, struct open_file file,
		    enum opener_search search)
{
	struct known_file *known = slot_of(openers, file);
	int64_t start = clock_monotonic();
	bool is_met = search == SEARCH_FAMILY && start - openers->met_at < MET_KEPT_FOR &&
		      target.kind->system->has_thread(target, openers->met_for);
	if (start < known->next_search[search] ||
	    (!is_met && openers->paid_until - start > LONGEST_BURST * TIME_PER_SEARCH_TIME))
		return false;
	known->next_search[search] = start + SEARCH_PERIOD;
	if (!is_met) {
		CLEANUP(vec_deinit) pid_vec pids = {0};
		if (search == SEARCH_FAMILY)
			process_tree_list(target, &pids);
		else
			target.kind->system->list_lockers(file.inode, &pids);
		openers->met.len = 0;
		list_open_files(target, &pids, &openers->met);
		openers->met_for = search == SEARCH_FAMILY ? target.tid : 0;
		openers->met_at = clock_monotonic();
		openers->paid_until = MAX(openers->paid_until, start) +
				      (openers->met_at - start) * TIME_PER_SEARCH_TIME;
	}
	// Strangers that have locked it before are likely to do so again.
	opener_vec found = {0};
	vec_for_each (opener, &openers->met)
		if (opener->inode == file.inode && opener->device == file.device)
			vec_push(&found, *opener);
	vec_for_each (old, &known->openers) {
		bool is_listed = false;
		vec_for_each (opener, &found)
			is_listed |= opener->pid == old->pid && opener->fd == old->fd;
		if (!is_listed && opener_is_current(target, old))
			vec_push(&found, *old);
	}
	vec_deinit(&known->openers);
	known->openers = found;
	return true;
}

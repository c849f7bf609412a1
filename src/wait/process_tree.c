#include "wait/process_tree.h"

#include <sys/syscall.h>
#include <sys/wait.h>

enum { MAX_FAMILY = 128 };

static void add_descendants(struct target target, pid_t root, pid_vec *pids)
{
	pid_t self = pids->len ? pids->items[0] : 0;
	vec_push(pids, root);
	for (size_t i = pids->len - 1; i < pids->len && pids->len < MAX_FAMILY; i++) {
		CLEANUP(vec_deinit) pid_vec children = {0};
		target.kind->system->list_children(target_through(target, pids->items[i]),
						   &children);
		vec_for_each (child, &children)
			if (*child != self && pids->len < MAX_FAMILY)
				vec_push(pids, *child);
	}
}

void process_tree_list(struct target target, pid_vec *pids)
{
	add_descendants(target, target.kind->system->process(target), pids);
	pid_t parent = target.kind->system->parent(target);
	if (parent)
		add_descendants(target, parent, pids);
}

struct holder process_tree_holder(struct target target, pid_t pid)
{
	size_t threads = pid ? target.kind->system->count_threads(target_through(target, pid)) : 0;
	return (struct holder){threads ? pid : 0, .is_process = threads > 1};
}

bool process_tree_is_child_wait(const struct task_call *call)
{
	return call->syscall == SYS_wait4 || call->syscall == SYS_waitid;
}

uint64_t descriptor_info_number(struct span info, const char *key, unsigned base)
{
	uint64_t number;
	for (struct span line; span_next_line(&info, &line);)
		if (span_strip_prefix(&line, key) && span_to_u64(span_trim(line), base, &number))
			return number;
	return 0;
}

pid_t process_tree_awaited_child(struct target target, const struct task_call *call)
{
	enum { BY_PIDFD = 3 };
	int first = (int)call->arguments[0], second = (int)call->arguments[1];
	if (call->syscall == SYS_waitid && first == BY_PIDFD) {
		CLEANUP(buffer_deinit) struct buffer info = {0};
		target.kind->system->read_info(target, second, &info);
		return (pid_t)descriptor_info_number(buffer_span(&info), "Pid:", 10);
	}
	pid_t inner = call->syscall == SYS_wait4 ? first : first == P_PID ? second : 0;
	struct target same = target_through(target, inner);
	if (inner > 0 && target.kind->inner_tid(target) == target.tid &&
	    target.kind->system->parent(same) == target.kind->system->process(target))
		return inner;
	CLEANUP(vec_deinit) pid_vec children = {0};
	target.kind->system->list_children(target, &children);
	if (children.len == 1)
		return children.items[0];
	vec_for_each (child, &children)
		if (inner > 0 && target.kind->inner_tid(target_through(target, *child)) == inner)
			return *child;
	return 0;
}

pid_t process_tree_only_active(struct target target, const pid_vec *pids)
{
	if (pids->len == 1)
		return pids->items[0];
	pid_t found = 0;
	vec_for_each (pid, pids) {
		struct task_call call;
		if (target.kind->system->read_call(target_through(target, *pid), &call) &&
		    process_tree_is_child_wait(&call))
			continue;
		if (found)
			return 0;
		found = *pid;
	}
	return found;
}

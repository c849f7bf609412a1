#include "sampler/capture/preempt.h"

enum { MOST_MOVES = 4 };

static bool move_to(int cpu)
{
	cpu_set_t only;
	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	return sched_setaffinity(0, sizeof(only), &only) == 0;
}

bool preemption_follow(struct preemption *preemption, struct task *task)
{
	struct task_usage usage;
	int here = sched_getcpu();
	if (preemption->moves == MOST_MOVES || !task_read_usage(task, &usage) ||
	    usage.cpu == here || usage.is_real_time)
		return false;
	if (preemption->moves == 0) {
		preemption->home = here;
		if (sched_getaffinity(0, sizeof(preemption->allowed), &preemption->allowed) != 0)
			return false;
	}
	bool has_moved = CPU_ISSET(usage.cpu, &preemption->allowed) && move_to(usage.cpu);
	preemption->moves += has_moved;
	return has_moved;
}

void preemption_end(struct preemption *preemption)
{
	if (preemption->moves == 0)
		return;
	// If the thread went to our home, the CPU that it left is free.
	cpu_set_t others = preemption->allowed;
	CPU_CLR(sched_getcpu(), &others);
	if (preemption->home == sched_getcpu() || !move_to(preemption->home))
		sched_setaffinity(0, sizeof(others), &others);
	sched_setaffinity(0, sizeof(preemption->allowed), &preemption->allowed);
	preemption->moves = 0;
}

#include "sampler/capture/call_bias.h"

#include <math.h>

#define TOLERATED_EXCESS 0.05

// Preempting begins once about one stop in CALL_WEIGHT falls in a call. It pauses now and then, to
// see whether the thread still needs it.
static void weigh_suspicion(struct thread_calls *thread, bool is_in_call)
{
	enum { CALL_WEIGHT = 40, PREEMPTIONS = 400 };
	if (thread->preemptions_left) {
		thread->preemptions_left--;
	} else if (!is_in_call) {
		thread->suspicion -= thread->suspicion > 0;
	} else if (thread->suspicion == 0) {
		thread->suspicion = CALL_WEIGHT;
	} else {
		thread->suspicion = 0;
		thread->preemptions_left = PREEMPTIONS;
	}
}

void call_bias_count(struct call_bias *bias, struct task *task, struct thread_calls *thread,
		     bool is_in_call)
{
	weigh_suspicion(thread, is_in_call);
	struct task_usage before = thread->usage;
	// Until the kernel has counted anything, a first stop cannot be told from a later one.
	if (!task_read_usage(task, &thread->usage) || before.user + before.system == 0)
		return;
	bias->stops++;
	int64_t system = thread->usage.system - before.system;
	int64_t all = thread->usage.user - before.user + system;
	bias->all += all;
	bias->system += system;
	bias->stopped_in_calls += is_in_call ? all : 0;
}

char *call_bias_warning(const struct call_bias *bias)
{
	if (bias->all <= 0)
		return NULL;
	double sampled = (double)bias->stopped_in_calls / (double)bias->all;
	double counted = (double)bias->system / (double)bias->all;
	// Both are estimates. This is at least two standard errors of their difference.
	double noise = sqrt(1 / (double)bias->stops + 1 / (double)bias->all);
	if (sampled - counted <= TOLERATED_EXCESS + noise)
		return NULL;
	return memory_printf(
		"system calls are overstated: they have %.0f%% of the running time, but the "
		"kernel counts %.0f%%; perf events have no such lean, so record as root or "
		"with CAP_PERFMON",
		100 * sampled, 100 * counted);
}

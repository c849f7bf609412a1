#include "sampler/capture/call_bias.h"

// Each stop leaves this much of the counts before it.
#define FADING 0.998
// Both counts are samples, so chance alone brings some stops too many.
#define SPARE_STOPS 3

// Preempting begins once about one stop in CALL_WEIGHT falls in a call. It pauses now and then, to
// see whether the thread still needs it.
static void weigh_suspicion(struct call_bias *bias, bool is_in_call)
{
	enum { CALL_WEIGHT = 40, PREEMPTIONS = 400 };
	if (bias->preemptions_left) {
		bias->preemptions_left--;
	} else if (!is_in_call) {
		bias->suspicion -= bias->suspicion > 0;
	} else if (bias->suspicion == 0) {
		bias->suspicion = CALL_WEIGHT;
	} else {
		bias->suspicion = 0;
		bias->preemptions_left = PREEMPTIONS;
	}
}

bool call_bias_admit(struct call_bias *bias, struct task *task, bool is_in_call, bool is_exact)
{
	weigh_suspicion(bias, is_in_call);
	struct task_usage before = bias->usage;
	if (!task_read_usage(task, &bias->usage))
		return true;
	if (before.has_memory) { // Else this is its first stop.
		double system = (double)(bias->usage.system - before.system);
		bias->system_time = FADING * bias->system_time + system;
		bias->all_time =
			FADING * bias->all_time + system + (double)(bias->usage.user - before.user);
	}
	if (is_exact || bias->all_time <= 0)
		return true;
	bias->stops = FADING * bias->stops + 1;
	bias->stops_in_calls *= FADING;
	if (!is_in_call)
		return true;
	double allowed = bias->stops * bias->system_time / bias->all_time + SPARE_STOPS;
	bool is_admitted = bias->stops_in_calls + 1 <= allowed;
	bias->stops_in_calls += is_admitted;
	return is_admitted;
}

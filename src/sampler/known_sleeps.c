#include "sampler/known_sleeps.h"

enum { MAX_SLEEPS = 32 };

void known_sleeps_add(known_sleep_vec *sleeps, const struct task_call *call, struct stack_ref stack)
{
	struct known_sleep latest = {call->registers.values[REGISTER_PC],
				     call->registers.values[REGISTER_SP], call->syscall, stack};
	size_t kept = 0;
	for (size_t i = sleeps->len == MAX_SLEEPS; i < sleeps->len; i++)
		if (sleeps->items[i].stack.sample_plus_one != stack.sample_plus_one ||
		    sleeps->items[i].pc != latest.pc)
			sleeps->items[kept++] = sleeps->items[i];
	sleeps->len = kept;
	vec_push(sleeps, latest);
}

bool known_sleeps_has_stack(const known_sleep_vec *sleeps, struct stack_ref stack)
{
	vec_for_each (sleep, sleeps)
		if (sleep->stack.sample_plus_one == stack.sample_plus_one)
			return true;
	return false;
}

// Most calls have an instruction of their own. Where several share one, as in Go, the depth of the
// stack tells them apart.
int64_t known_sleeps_find_call(const known_sleep_vec *sleeps, const struct registers *registers)
{
	int64_t found = NO_SYSCALL;
	for (size_t i = sleeps->len; i-- > 0;) {
		const struct known_sleep *sleep = &sleeps->items[i];
		if (sleep->pc != registers->values[REGISTER_PC])
			continue;
		if (sleep->sp == registers->values[REGISTER_SP])
			return sleep->syscall;
		if (found == NO_SYSCALL)
			found = sleep->syscall;
	}
	return found;
}

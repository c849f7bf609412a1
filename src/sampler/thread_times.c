#include "sampler/thread_times.h"

#include "base/clock.h"

// After this long without running, a thread has to wait for its turn to be looked at.
#define QUIET_AFTER (200 * NANOS_PER_MILLI)
#define BUSY_FOR (60 * NANOS_PER_SECOND)

// A thread is busy once it is a 16th of a period ahead of a pace of a thousandth of a CPU.
enum { BUSY_PACE = 1000, BUSY_LEAD = 16 };

enum { MOST_SHORTFALL = 10 }; // In periods: how much running time that no look saw is remembered.

// A machine has thousands of threads that wake for microseconds. An event for each would cost more
// than they do, so among many processes only the busy ones get one.
static void note_work(const struct recorder *recorder, struct time_account *account, int64_t nanos)
{
	int64_t now = recorder->clock.now.time,
		lead = recorder->clock.period / BUSY_LEAD * BUSY_PACE;
	account->paced_until = MAX(account->paced_until, now) + MIN(nanos, lead) * BUSY_PACE;
	if (account->paced_until < now + lead)
		return;
	account->paced_until = now + lead;
	account->busy_until = now + BUSY_FOR;
}

bool thread_times_read(struct recorder *recorder, struct thread *thread)
{
	struct task_times old = thread->account.times;
	int64_t from = thread->account.times_at;
	thread->account.times_at = recorder->clock.now.time;
	if (!task_read_times(&thread->id.task, &thread->account.times)) {
		thread->id.is_gone = true;
		return true;
	}
	if (task_times_equal(old, thread->account.times))
		return false;
	if (recorder_is_cpu_mode(recorder) && thread->account.times.run > old.run) {
		int64_t owed = weight_settle(thread->account.times.run - old.run,
					     &thread->account.prepaid);
		weight_add(&thread->account.unplaced,
			   (struct weight){0, owed, from, recorder->clock.now.time});
		thread->id.process->cpu_counted += owed;
		note_work(recorder, &thread->account, thread->account.times.run - old.run);
	}
	thread->account.surplus =
		MAX(thread->account.surplus - thread_times_awake(old, thread->account.times),
		    -MOST_SHORTFALL * recorder->clock.period);
	thread->account.quiet_from = recorder->clock.now.time + QUIET_AFTER;
	return true;
}

bool thread_times_predate_recording(const struct recorder *recorder, const struct process *process,
				    int64_t cpu_time)
{
	return recorder->clock.now.tick == process->adopted_in ||
	       cpu_time > recorder->clock.now.time - recorder->clock.previous.time + QUIET_AFTER;
}

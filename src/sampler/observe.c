#include "sampler/observe.h"

#include "base/clock.h"

// After this long without running, a thread has to wait for its turn to be looked at.
#define QUIET_AFTER (200 * NANOS_PER_MILLI)
// Another thread can rename one that sleeps.
#define RENAME_CHECK_PERIOD (2 * NANOS_PER_SECOND)
// Opening an event takes long enough to miss a short burst of work, so it is not closed lightly.
#define PERF_KEPT_FOR (3 * NANOS_PER_SECOND)

enum { BLOCKED_READ_TRIES = 3 };

// Pays as much as it can out of `credit`, and returns the rest.
static int64_t settle(int64_t amount, int64_t *credit)
{
	int64_t paid = MIN(amount, *credit);
	*credit -= paid;
	return amount - paid;
}

static bool is_cpu_mode(const struct recorder *recorder)
{
	return recorder->settings->mode == SAMPLER_CPU;
}

void observe_name(struct recorder *recorder, struct thread *thread, struct span name)
{
	thread->id.name = profile_intern(recorder->sink.stacks.builder.profile,
					 name.len ? name : SPAN("[unnamed]"));
	if (thread->id.task.tid == thread->id.process->pid)
		thread->id.process->name = thread->id.name;
}

// Returns whether it has changed. A thread that is gone keeps the last one.
static bool read_name(struct recorder *recorder, struct thread *thread)
{
	char room[TASK_NAME_SIZE];
	struct span name;
	str_id old = thread->id.name;
	if (task_read_name(&thread->id.task, room, &name) || !old)
		observe_name(recorder, thread, name);
	thread->id.named_at = recorder->clock.now.time;
	return thread->id.name != old;
}

// `call` is NULL for a running thread.
static struct sample_labels labels_for(const struct thread *thread, const struct task_call *call)
{
	bool has_ids = !thread->id.is_young || !thread->id.shares_ids;
	return (struct sample_labels){
		.pid = has_ids || !thread->id.process->is_young ? thread->id.process->pid : 0,
		.tid = has_ids ? thread->id.task.tid : 0,
		.process = thread->id.process->name ? thread->id.process->name : thread->id.name,
		.thread = thread->id.runtime_name ? thread->id.runtime_name : thread->id.name,
		.is_blocked = call != NULL,
		.syscall = call ? call->syscall : NO_SYSCALL,
	};
}

static struct stack_ref open_without_stack(struct recorder *recorder, struct thread *thread,
					   unsigned outcome, const struct task_call *call)
{
	struct sample_labels labels = labels_for(thread, call);
	return stack_table_open_marked(&recorder->sink.stacks, outcome, &labels);
}

static enum unwind_stop unwind_snapshot(struct recorder *recorder, struct thread *thread,
					struct snapshot *snapshot)
{
	stack_reader_read(&thread->id.process->reader, snapshot, &recorder->stack);
	enum unwind_stop stop = recorder->stack.stop;
	if (snapshot->has_outgrown_copy && stop == UNWIND_COMPLETE)
		thread->capture.copy_size = MIN(2 * thread->capture.copy_size, SNAPSHOT_MAX_COPY);
	return stop;
}

static struct stack_ref open_unwound(struct recorder *recorder, struct thread *thread,
				     const struct snapshot *snapshot, enum unwind_stop stop,
				     const struct task_call *call)
{
	if (!thread->id.is_young) // Else we are told of each new name.
		read_name(recorder, thread);
	if (recorder->stack.thread_name.len)
		thread->id.runtime_name = profile_intern(recorder->sink.stacks.builder.profile,
							 recorder->stack.thread_name);
	struct sample_labels labels = labels_for(thread, call);
	// The registers are still those of the old program, whose code and stack are gone.
	bool is_in_exec = stop == UNWIND_OUTSIDE_CODE && !snapshot->memory.bytes.len &&
			  recorder->stack.frames.len == 1;
	return stack_table_open(&recorder->sink.stacks, &thread->id.process->reader,
				&recorder->stack, is_in_exec ? STACK_IN_EXEC : stop, &labels);
}

// Returns whether the times have moved.
static bool read_times(struct recorder *recorder, struct thread *thread)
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
	if (is_cpu_mode(recorder) && thread->account.times.run > old.run) {
		int64_t owed =
			settle(thread->account.times.run - old.run, &thread->account.prepaid);
		weight_add(&thread->account.unplaced,
			   (struct weight){0, owed, from, recorder->clock.now.time});
		thread->id.process->cpu_counted += owed;
	}
	thread->account.quiet_from = recorder->clock.now.time + QUIET_AFTER;
	return true;
}

bool observe_predates_recording(const struct recorder *recorder, int64_t cpu_time)
{
	return !recorder->clock.now.tick ||
	       cpu_time > recorder->clock.now.time - recorder->clock.previous.time + QUIET_AFTER;
}

void observe_begin(struct recorder *recorder, struct thread *thread)
{
	thread->account.seen = recorder->clock.previous;
	thread->account.seen.time -= recorder->clock.lateness / 2;
	thread->account.times_at = thread->account.seen.time;
	read_name(recorder, thread);
	struct task_times times = {0};
	if (task_read_times(&thread->id.task, &times) &&
	    observe_predates_recording(recorder, times.run))
		thread->account.times = times;
}

// The stack holds only if the thread has not run between the reading of its times and ours.
static bool read_blocked_stack(struct recorder *recorder, struct thread *thread,
			       const struct task_call *call)
{
	struct snapshot *snapshot = recorder->snapshot;
	snapshot_take(snapshot, live_target(thread->id.task.tid), &call->registers,
		      thread->capture.copy_size);
	if (recorder->settings->kernel)
		kernel_stack_read(&snapshot->kernel, thread->id.task.tid);
	if (read_times(recorder, thread))
		return false;
	enum unwind_stop stop = unwind_snapshot(recorder, thread, snapshot);
	if ((snapshot->has_read_live || stop != UNWIND_COMPLETE) && read_times(recorder, thread))
		return false;
	thread->account.blocked = open_unwound(recorder, thread, snapshot, stop, call);
	return true;
}

// Leaves the stack of a blocked thread in `blocked`, where it is kept for as long as it holds.
static enum task_state find_state(struct recorder *recorder, struct thread *thread)
{
	for (int i = 0; i < BLOCKED_READ_TRIES && !thread->id.is_gone; i++) {
		struct task_call call;
		enum task_state state = task_read_state(&thread->id.task, &call);
		if (state != TASK_BLOCKED)
			return state;
		if (thread->capture.is_stopping) {
			observe_snapshots(recorder);
			if (!thread->capture.is_stopping) // It was only blocked by us.
				return TASK_RUNNING;
		}
		if (is_cpu_mode(recorder) || thread->account.blocked.sample_plus_one ||
		    read_blocked_stack(recorder, thread, &call))
			return TASK_BLOCKED;
	}
	return thread->id.is_gone ? TASK_ENDED : TASK_RUNNING;
}

// A snapshot comes within microseconds of running. Without one, a thread that was seen running was
// all but where it slept.
static void place_awaiting(struct recorder *recorder, struct thread *thread)
{
	if (weight_is_nothing(thread->account.awaiting) || !thread->account.blocked.sample_plus_one)
		return;
	sink_add(&recorder->sink, thread,
		 stack_table_as_running(&recorder->sink.stacks, thread->account.blocked),
		 weight_take(&thread->account.awaiting));
}

// The time from the last look up to `previous` goes to what was seen then. A quiet thread may have
// missed many ticks, and woken in any of them, so the scheduler is asked how long it `ran`.
static void place_unwatched(struct recorder *recorder, struct thread *thread, int64_t ran)
{
	struct weight held = weight_between(thread->account.seen, recorder->clock.previous);
	if (held.samples < 0 || held.nanos <= 0 ||
	    (!thread->account.was_running && !thread->account.blocked.sample_plus_one))
		return;
	thread->account.seen = recorder->clock.previous;
	if (thread->id.is_gone) // Like a birth, an end is taken to lie in the middle of a delay.
		weight_take_end(&held, recorder->clock.lateness / 2, INT64_MAX);
	if (thread->account.was_running) {
		bool is_awaited = !weight_is_nothing(thread->account.awaiting) ||
				  thread->account.blocked.sample_plus_one ||
				  !thread->account.running.sample_plus_one;
		if (is_awaited)
			weight_add(&thread->account.awaiting, held);
		else
			sink_add(&recorder->sink, thread, thread->account.running, held);
		place_awaiting(recorder, thread);
		return;
	}
	int64_t watched = recorder->clock.now.time - recorder->clock.previous.time;
	int64_t awake = held.samples ? MAX(ran - watched, 0) : 0;
	weight_add(&thread->account.unplaced,
		   weight_take_end(&held, awake, recorder->clock.period));
	sink_add(&recorder->sink, thread, thread->account.blocked, held);
}

// `outcome` is as for stack_table_open().
static void give_up_snapshot(struct recorder *recorder, struct thread *thread, unsigned outcome)
{
	if (!weight_is_nothing(thread->account.awaiting))
		sink_add(&recorder->sink, thread,
			 open_without_stack(recorder, thread, outcome, NULL),
			 weight_take(&thread->account.awaiting));
}

static void request_snapshot(struct recorder *recorder, struct thread *thread)
{
	struct time_account *account = &thread->account;
	if (is_cpu_mode(recorder) && account->running.sample_plus_one &&
	    capture_request_later(&recorder->capture, &thread->capture))
		return;
	const struct tick_clock *clock = &recorder->clock;
	enum capture_answer answer =
		capture_request(&recorder->capture, &thread->capture, account->times,
				clock->origin + clock->now.time + clock->period / 2);
	if (answer == CAPTURE_FAILED)
		give_up_snapshot(recorder, thread, STACK_MISSED);
	else if (answer == CAPTURE_USE_LAST && account->running.sample_plus_one)
		sink_add(&recorder->sink, thread, account->running,
			 weight_take(&account->awaiting));
}

static enum task_state observe_wall(struct recorder *recorder, struct thread *thread,
				    bool has_moved, int64_t ran)
{
	bool is_renamed = !has_moved &&
			  recorder->clock.now.time - thread->id.named_at > RENAME_CHECK_PERIOD &&
			  read_name(recorder, thread);

	place_unwatched(recorder, thread, ran);
	if (has_moved || is_renamed)
		thread->account.blocked = (struct stack_ref){0};
	bool is_surely_asleep = thread->account.is_quiet && thread->account.blocked.sample_plus_one;
	enum task_state state = is_surely_asleep ? TASK_BLOCKED : find_state(recorder, thread);
	struct weight weight = weight_between(thread->account.seen, recorder->clock.now);
	thread->account.seen = recorder->clock.now;
	thread->account.was_running = state == TASK_RUNNING;

	if (state == TASK_BLOCKED) {
		sink_add(&recorder->sink, thread, thread->account.blocked, weight);
		place_awaiting(recorder, thread);
	} else if (state == TASK_RUNNING) {
		weight_add(&thread->account.awaiting, weight);
		if (thread->account.blocked
			    .sample_plus_one) // It is awake, but has had no CPU to move on.
			place_awaiting(recorder, thread);
		else
			request_snapshot(recorder, thread);
	} else if (state == TASK_HIDDEN) {
		const struct task_call *call = has_moved ? NULL : &(struct task_call){NO_SYSCALL};
		read_name(recorder, thread);
		sink_add(&recorder->sink, thread,
			 open_without_stack(recorder, thread, STACK_HIDDEN, call), weight);
	} else {
		give_up_snapshot(recorder, thread, STACK_EXITING);
	}
	return state;
}

static enum task_state observe_cpu(struct recorder *recorder, struct thread *thread, bool has_moved)
{
	enum task_state state = thread->account.is_quiet && !has_moved
					? TASK_BLOCKED
					: find_state(recorder, thread);
	if (thread->id.is_young && state != TASK_HIDDEN)
		return state;
	if (state == TASK_HIDDEN) {
		read_name(recorder, thread);
		thread->account.running = open_without_stack(recorder, thread, STACK_HIDDEN, NULL);
		sink_add(&recorder->sink, thread, thread->account.running,
			 weight_take(&thread->account.unplaced));
	} else if (state == TASK_RUNNING) {
		request_snapshot(recorder, thread);
	} else if (state == TASK_BLOCKED && has_moved) {
		capture_request_later(&recorder->capture, &thread->capture);
	}
	return state;
}

bool observe(struct recorder *recorder, struct thread *thread)
{
	struct task_times old = thread->account.times;
	bool has_moved = read_times(recorder, thread);
	int64_t ran =
		thread->account.times.run - old.run + thread->account.times.queued - old.queued;
	enum task_state state = is_cpu_mode(recorder)
					? observe_cpu(recorder, thread, has_moved)
					: observe_wall(recorder, thread, has_moved, ran);
	thread->id.is_zombie = state == TASK_ENDED;
	// A target's main thread is always looked at, since that is how its end shows.
	thread->account.is_quiet = state == TASK_BLOCKED &&
				   recorder->clock.now.time >= thread->account.quiet_from &&
				   thread->id.task.tid != thread->id.process->target;
	if (recorder->clock.now.time > thread->account.quiet_from + PERF_KEPT_FOR &&
	    thread->capture.perf.ring.control)
		capture_release(&recorder->capture, &thread->capture);
	return state == TASK_RUNNING || !task_times_equal(old, thread->account.times);
}

static void place_snapshot(struct recorder *recorder, const struct captured *captured)
{
	struct thread *thread = captured->thread;
	struct time_account *account = &thread->account;
	struct snapshot *snapshot = captured->snapshot;
	if (is_cpu_mode(recorder)) {
		// A thread that has just woken and waits for a CPU has not spent its CPU time
		// there.
		if (captured->waiting_at_slice &&
		    captured->waiting_at_slice != account->times.slices)
			return;
		read_times(recorder, thread);
		weight_add(&account->unplaced,
			   (struct weight){1, 0, account->times_at, account->times_at});
	}
	snapshot->memory.is_changing = true;
	enum unwind_stop stop = unwind_snapshot(recorder, thread, snapshot);
	account->running = open_unwound(recorder, thread, snapshot, stop, NULL);
	sink_add(&recorder->sink, thread, account->running, weight_take(&account->unplaced));
	sink_add(&recorder->sink, thread, account->running, weight_take(&account->awaiting));
}

void observe_snapshots(struct recorder *recorder)
{
	for (struct captured captured; capture_next(&recorder->capture, &captured);)
		place_snapshot(recorder, &captured);
}

void observe_young(struct recorder *recorder, struct thread *thread, struct weight weight)
{
	struct process *process = thread->id.process;
	struct snapshot *snapshot = recorder->snapshot;
	snapshot->memory.is_changing = true;
	// The map of a young process follows its record. By now /proc may show another program.
	if (process->is_young)
		stack_reader_read_mapped(&process->reader, snapshot, &recorder->stack);
	else
		stack_reader_read(&process->reader, snapshot, &recorder->stack);
	enum unwind_stop stop = recorder->stack.stop;
	sink_add(&recorder->sink, thread, open_unwound(recorder, thread, snapshot, stop, NULL),
		 weight);
	int64_t ahead = settle(weight.nanos, &thread->account.unplaced.nanos);
	thread->account.prepaid += ahead;
	process->cpu_counted += ahead;
}

void observe_end(struct recorder *recorder, struct thread *thread)
{
	capture_release(&recorder->capture, &thread->capture);
	observe_snapshots(recorder);
	place_unwatched(recorder, thread, 0);
	if (thread->id.is_gone)
		give_up_snapshot(recorder, thread, STACK_EXITING);
	place_awaiting(recorder, thread);
	weight_add(&thread->account.unplaced, weight_take(&thread->account.awaiting));
	if (weight_is_nothing(thread->account.unplaced))
		return;
	if (!thread->account.running.sample_plus_one)
		thread->account.running = open_without_stack(recorder, thread, STACK_MISSED, NULL);
	sink_add(&recorder->sink, thread, thread->account.running, thread->account.unplaced);
}

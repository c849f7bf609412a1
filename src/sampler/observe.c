#include "sampler/observe.h"

#include "base/clock.h"
#include "sampler/capture/running.h"

// After this long without running, a thread has to wait for its turn to be looked at.
#define QUIET_AFTER (200 * NANOS_PER_MILLI)
// Another thread can rename one that sleeps.
#define RENAME_CHECK_PERIOD (2 * NANOS_PER_SECOND)

enum { BLOCKED_READ_TRIES = 3 };

static void add_weight(struct weight *sum, struct weight weight)
{
	sum->samples += weight.samples;
	sum->nanos += weight.nanos;
}

static bool is_nothing(struct weight weight)
{
	return !weight.samples && !weight.nanos;
}

static struct weight take_weight(struct weight *weight)
{
	struct weight taken = *weight;
	*weight = (struct weight){0};
	return taken;
}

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
	thread->name = profile_intern(recorder->stack_table.builder.profile,
				      name.len ? name : SPAN("[unnamed]"));
	if (thread->task.tid == thread->process->pid)
		thread->process->name = thread->name;
}

// Returns whether it has changed. A thread that is gone keeps the last one.
static bool read_name(struct recorder *recorder, struct thread *thread)
{
	char room[TASK_NAME_SIZE];
	struct span name;
	str_id old = thread->name;
	if (task_read_name(&thread->task, room, &name) || !old)
		observe_name(recorder, thread, name);
	thread->named_at = recorder->now.time;
	return thread->name != old;
}

// `call` is NULL for a running thread.
static struct sample_labels labels_for(const struct recorder *recorder, const struct thread *thread,
				       const struct task_call *call)
{
	bool has_ids = !thread->is_heir || recorder->heirs.births <= MAX_LABELLED_HEIRS;
	return (struct sample_labels){
		.pid = has_ids || !thread->process->is_heir ? thread->process->pid : 0,
		.tid = has_ids ? thread->task.tid : 0,
		.process = thread->process->name ? thread->process->name : thread->name,
		.thread = thread->name,
		.is_blocked = call != NULL,
		.syscall = call ? call->syscall : NO_SYSCALL,
	};
}

static struct account open_without_stack(struct recorder *recorder, struct thread *thread,
					 unsigned outcome, const struct task_call *call)
{
	struct sample_labels labels = labels_for(recorder, thread, call);
	return stack_table_open_marked(&recorder->stack_table, outcome, &labels);
}

static enum unwind_stop unwind_snapshot(struct recorder *recorder, struct thread *thread)
{
	stack_reader_read(&thread->process->reader, recorder->snapshot, &recorder->stack);
	enum unwind_stop stop = recorder->stack.stop;
	if (recorder->snapshot->has_outgrown_copy && stop == UNWIND_COMPLETE)
		thread->copy_size = MIN(2 * thread->copy_size, SNAPSHOT_MAX_COPY);
	return stop;
}

static struct account open_unwound(struct recorder *recorder, struct thread *thread,
				   enum unwind_stop stop, const struct task_call *call)
{
	if (!thread->is_heir) // Else we are told of each new name.
		read_name(recorder, thread);
	struct sample_labels labels = labels_for(recorder, thread, call);
	// The registers are still those of the old program, whose code and stack are gone.
	bool is_in_exec = stop == UNWIND_OUTSIDE_CODE && !recorder->snapshot->memory.bytes.len &&
			  recorder->stack.frames.len == 1;
	return stack_table_open(&recorder->stack_table, &thread->process->reader, &recorder->stack,
				is_in_exec ? STACK_IN_EXEC : stop, &labels);
}

// Returns whether the times have moved.
static bool read_times(struct recorder *recorder, struct thread *thread)
{
	struct task_times old = thread->times;
	if (!task_read_times(&thread->task, &thread->times)) {
		thread->is_gone = true;
		return true;
	}
	if (task_times_equal(old, thread->times))
		return false;
	if (is_cpu_mode(recorder) && thread->times.run > old.run) {
		int64_t owed = settle(thread->times.run - old.run, &thread->prepaid);
		thread->unplaced.nanos += owed;
		thread->process->cpu_counted += owed;
	}
	thread->quiet_from = recorder->now.time + QUIET_AFTER;
	return true;
}

bool observe_predates_recording(const struct recorder *recorder, int64_t cpu_time)
{
	return !recorder->now.tick ||
	       cpu_time > recorder->now.time - recorder->previous.time + QUIET_AFTER;
}

void observe_begin(struct recorder *recorder, struct thread *thread)
{
	thread->seen = recorder->previous;
	thread->seen.time -= recorder->lateness / 2;
	read_name(recorder, thread);
	struct task_times times = {0};
	if (task_read_times(&thread->task, &times) &&
	    observe_predates_recording(recorder, times.run))
		thread->times = times;
}

// The stack holds only if the thread has not run between the reading of its times and ours.
static bool read_blocked_stack(struct recorder *recorder, struct thread *thread,
			       const struct task_call *call)
{
	struct snapshot *snapshot = recorder->snapshot;
	snapshot_take(snapshot, live_target(thread->task.tid), &call->registers, thread->copy_size);
	if (read_times(recorder, thread))
		return false;
	enum unwind_stop stop = unwind_snapshot(recorder, thread);
	if ((snapshot->has_read_live || stop != UNWIND_COMPLETE) && read_times(recorder, thread))
		return false;
	thread->blocked = open_unwound(recorder, thread, stop, call);
	return true;
}

// Leaves the account of a blocked thread in `blocked`, where it is kept for as long as it holds.
static enum task_state find_state(struct recorder *recorder, struct thread *thread)
{
	for (int i = 0; i < BLOCKED_READ_TRIES && !thread->is_gone; i++) {
		struct task_call call;
		enum task_state state = task_read_state(&thread->task, &call);
		if (state != TASK_BLOCKED)
			return state;
		if (thread->is_stopping) {
			running_collect_stops(recorder);
			if (!thread->is_stopping) // It was only blocked by us.
				return TASK_RUNNING;
		}
		if (is_cpu_mode(recorder) || thread->blocked.sample_plus_one ||
		    read_blocked_stack(recorder, thread, &call))
			return TASK_BLOCKED;
	}
	return thread->is_gone ? TASK_ENDED : TASK_RUNNING;
}

// A snapshot comes within microseconds of running. Without one, a thread that was seen running was
// all but where it slept.
static void place_awaiting(struct recorder *recorder, struct thread *thread)
{
	if (is_nothing(thread->awaiting) || !thread->blocked.sample_plus_one)
		return;
	struct sample_labels labels = labels_for(recorder, thread, NULL);
	stack_table_add(&recorder->stack_table,
			stack_table_relabel(&recorder->stack_table, thread->blocked, &labels),
			take_weight(&thread->awaiting));
}

// The time from the last look up to `previous` goes to what was seen then. A quiet thread may have
// missed many ticks, and woken in any of them, so the scheduler is asked how long it `ran`.
static void place_unwatched(struct recorder *recorder, struct thread *thread, int64_t ran)
{
	struct weight held = {recorder->previous.tick - thread->seen.tick,
			      recorder->previous.time - thread->seen.time};
	if (held.samples < 0 || held.nanos <= 0 ||
	    (!thread->was_running && !thread->blocked.sample_plus_one))
		return;
	thread->seen = recorder->previous;
	if (thread->is_gone) // Like a birth, an end is taken to lie in the middle of a delay.
		held.nanos = MAX(held.nanos - recorder->lateness / 2, 0);
	if (thread->was_running) {
		bool is_awaited = !is_nothing(thread->awaiting) ||
				  thread->blocked.sample_plus_one ||
				  !thread->running.sample_plus_one;
		if (is_awaited)
			add_weight(&thread->awaiting, held);
		else
			stack_table_add(&recorder->stack_table, thread->running, held);
		place_awaiting(recorder, thread);
		return;
	}
	int64_t watched = recorder->now.time - recorder->previous.time;
	int64_t awake = held.samples ? MIN(MAX(ran - watched, 0), held.nanos) : 0;
	struct weight running = {MIN(awake / recorder->period, held.samples), awake};
	add_weight(&thread->unplaced, running);
	add_weight(&held, (struct weight){-running.samples, -running.nanos});
	stack_table_add(&recorder->stack_table, thread->blocked, held);
}

static enum task_state observe_wall(struct recorder *recorder, struct thread *thread,
				    bool has_moved, int64_t ran)
{
	bool is_renamed = !has_moved &&
			  recorder->now.time - thread->named_at > RENAME_CHECK_PERIOD &&
			  read_name(recorder, thread);

	place_unwatched(recorder, thread, ran);
	if (has_moved || is_renamed)
		thread->blocked = (struct account){0};
	bool is_surely_asleep = thread->is_quiet && thread->blocked.sample_plus_one;
	enum task_state state = is_surely_asleep ? TASK_BLOCKED : find_state(recorder, thread);
	struct weight weight = {recorder->now.tick - thread->seen.tick,
				recorder->now.time - thread->seen.time};
	thread->seen = recorder->now;
	thread->was_running = state == TASK_RUNNING;

	if (state == TASK_BLOCKED) {
		stack_table_add(&recorder->stack_table, thread->blocked, weight);
		place_awaiting(recorder, thread);
	} else if (state == TASK_RUNNING) {
		add_weight(&thread->awaiting, weight);
		if (thread->blocked.sample_plus_one) // It is awake, but has had no CPU to move on.
			place_awaiting(recorder, thread);
		else
			running_request(recorder, thread);
	} else if (state == TASK_HIDDEN) {
		const struct task_call *call = has_moved ? NULL : &(struct task_call){NO_SYSCALL};
		read_name(recorder, thread);
		stack_table_add(&recorder->stack_table,
				open_without_stack(recorder, thread, STACK_HIDDEN, call), weight);
	} else {
		observe_no_snapshot(recorder, thread, STACK_EXITING);
	}
	return state;
}

static enum task_state observe_cpu(struct recorder *recorder, struct thread *thread, bool has_moved)
{
	enum task_state state =
		thread->is_quiet && !has_moved ? TASK_BLOCKED : find_state(recorder, thread);
	if (thread->is_heir && state != TASK_HIDDEN)
		return state;
	if (state == TASK_HIDDEN) {
		read_name(recorder, thread);
		thread->running = open_without_stack(recorder, thread, STACK_HIDDEN, NULL);
		stack_table_add(&recorder->stack_table, thread->running,
				take_weight(&thread->unplaced));
	} else if (state == TASK_RUNNING) {
		running_request(recorder, thread);
	} else if (state == TASK_BLOCKED && has_moved) {
		running_request_later(recorder, thread);
	}
	return state;
}

bool observe(struct recorder *recorder, struct thread *thread)
{
	struct task_times old = thread->times;
	bool has_moved = read_times(recorder, thread);
	int64_t ran = thread->times.run - old.run + thread->times.queued - old.queued;
	enum task_state state = is_cpu_mode(recorder)
					? observe_cpu(recorder, thread, has_moved)
					: observe_wall(recorder, thread, has_moved, ran);
	thread->is_zombie = state == TASK_ENDED;
	// The target's main thread is always looked at, since that is how its end shows.
	thread->is_quiet = state == TASK_BLOCKED && recorder->now.time >= thread->quiet_from &&
			   thread->task.tid != recorder->settings->pid;
	running_rest(recorder, thread);
	return state == TASK_RUNNING || !task_times_equal(old, thread->times);
}

void observe_snapshot(struct recorder *recorder, struct thread *thread)
{
	if (is_cpu_mode(recorder)) {
		read_times(recorder, thread);
		thread->awaiting.samples = 1;
	}
	recorder->snapshot->memory.is_changing = true;
	thread->running = open_unwound(recorder, thread, unwind_snapshot(recorder, thread), NULL);
	add_weight(&thread->awaiting, take_weight(&thread->unplaced));
	stack_table_add(&recorder->stack_table, thread->running, take_weight(&thread->awaiting));
}

void observe_heir(struct recorder *recorder, struct thread *thread, struct weight weight)
{
	struct process *process = thread->process;
	struct snapshot *snapshot = recorder->snapshot;
	snapshot->memory.is_changing = true;
	// The map of a young process follows its news. By now /proc may show another program.
	if (process->is_heir)
		stack_reader_read_mapped(&process->reader, snapshot, &recorder->stack);
	else
		stack_reader_read(&process->reader, snapshot, &recorder->stack);
	enum unwind_stop stop = recorder->stack.stop;
	stack_table_add(&recorder->stack_table, open_unwound(recorder, thread, stop, NULL), weight);
	int64_t ahead = settle(weight.nanos, &thread->unplaced.nanos);
	thread->prepaid += ahead;
	process->cpu_counted += ahead;
}

void observe_no_snapshot(struct recorder *recorder, struct thread *thread, unsigned outcome)
{
	if (!is_nothing(thread->awaiting))
		stack_table_add(&recorder->stack_table,
				open_without_stack(recorder, thread, outcome, NULL),
				take_weight(&thread->awaiting));
}

void observe_end(struct recorder *recorder, struct thread *thread)
{
	place_unwatched(recorder, thread, 0);
	if (thread->is_gone)
		observe_no_snapshot(recorder, thread, STACK_EXITING);
	place_awaiting(recorder, thread);
	add_weight(&thread->unplaced, take_weight(&thread->awaiting));
	if (is_nothing(thread->unplaced))
		return;
	if (!thread->running.sample_plus_one)
		thread->running = open_without_stack(recorder, thread, STACK_MISSED, NULL);
	stack_table_add(&recorder->stack_table, thread->running, thread->unplaced);
}

#include "sampler/accounting.h"

#include "base/clock.h"
#include "sampler/blocked_stack.h"
#include "sampler/thread_labels.h"
#include "sampler/thread_times.h"
#include "sampler/unstopped.h"
#include "sampler/waits.h"

// Another thread can rename one that sleeps.
#define RENAME_CHECK_PERIOD (2 * NANOS_PER_SECOND)
// Opening an event takes long enough to miss a short burst of work, so it is not closed lightly.
#define PERF_KEPT_FOR (3 * NANOS_PER_SECOND)

#define START_UP_TIME (2 * NANOS_PER_MILLI)

// In periods: how far running time may stray from the scheduler's count, which lags by some
// milliseconds.
enum { TOLERATED_STRAY = 1 };

static bool is_worth_sampling(const struct recorder *recorder, const struct thread *thread)
{
	return !recorder->settings->filter || recorder->clock.now.time < thread->account.busy_until;
}

void accounting_begin(struct recorder *recorder, struct thread *thread)
{
	thread->account.seen = recorder->clock.previous;
	thread->account.seen.time -= recorder->clock.lateness / 2;
	thread->account.times_at = thread->account.seen.time;
	thread->id.is_newborn = recorder->clock.now.tick != thread->id.process->adopted_in &&
				thread->id.task.tid != thread->id.process->pid;
	thread_labels_read_name(recorder, thread);
	if (!recorder_is_cpu_mode(recorder))
		waits_begin_thread(recorder, thread);
	struct task_times times = {0};
	if (task_read_times(&thread->id.task, &times) &&
	    thread_times_predate_recording(recorder, thread->id.process, times.run))
		thread->account.times = times;
}

// Leaves the stack of a blocked thread in `blocked`, where it is kept for as long as it holds.
static enum task_state find_state(struct recorder *recorder, struct thread *thread, bool has_moved)
{
	struct task_call call;
	enum task_state state =
		thread->id.is_gone ? TASK_ENDED : task_read_state(&thread->id.task, &call);
	if (state != TASK_BLOCKED)
		return state;
	if (thread->capture.is_stopping) {
		accounting_take_snapshots(recorder);
		if (!thread->capture.is_stopping) // It was only blocked by us.
			return TASK_RUNNING;
	}
	if (!recorder_is_cpu_mode(recorder) && !thread->account.blocked.sample_plus_one)
		blocked_stack_read(recorder, thread, &call);
	if (has_moved)
		long_calls_note_blocked(&thread->capture.long_calls, &thread->id.task, &call);
	return TASK_BLOCKED;
}

// On busy cores we can lose our own CPU in the middle of a look. That spoils the very stack which
// has to stand for all of the delay, so we look again.
static enum task_state find_state_promptly(struct recorder *recorder, struct thread *thread,
					   bool has_moved)
{
	struct time_account *account = &thread->account;
	enum task_state state = find_state(recorder, thread, has_moved);
	if (state != TASK_BLOCKED || !account->was_overtaken ||
	    account->blocked.outcome == UNWIND_COMPLETE ||
	    clock_monotonic() - recorder->clock.origin - recorder->clock.now.time <
		    recorder->clock.period)
		return state;
	account->blocked = (struct stack_ref){0};
	thread_times_read(recorder, thread);
	return find_state(recorder, thread, true);
}

// Our look takes some microseconds to begin, in which a thread on our CPU can only wake and not
// fall asleep. So one that sleeps briefly is found running too often, in the call that it has slept
// in. Returns whether by the scheduler's count it must have slept through `weight`.
static bool was_asleep(struct recorder *recorder, struct thread *thread, struct weight weight)
{
	struct time_account *account = &thread->account;
	int64_t least = weight.nanos / 2 + TOLERATED_STRAY * recorder->clock.period;
	struct task_times times;
	if (account->surplus < least || !task_read_times(&thread->id.task, &times) ||
	    account->surplus - thread_times_awake(account->times, times) < least)
		return false;
	account->surplus -= weight.nanos;
	return true;
}

// A snapshot comes within microseconds of running. Without one, a thread that was seen running was
// all but where it slept.
static void place_awaiting(struct recorder *recorder, struct thread *thread)
{
	struct time_account *account = &thread->account;
	if (weight_is_nothing(account->awaiting) || !account->blocked.sample_plus_one)
		return;
	// While it waits for a CPU, the scheduler has yet to count that.
	bool is_blocked = !account->was_running && was_asleep(recorder, thread, account->awaiting);
	sink_add(&recorder->sink, thread,
		 is_blocked ? waits_labelled_stack(recorder, thread)
			    : stack_table_as_running(&recorder->sink.stacks, account->blocked),
		 weight_take(&account->awaiting));
}

// Takes `nanos` off the end of a stretch in which the thread was thought to sleep.
static void take_as_running(struct recorder *recorder, struct thread *thread, struct weight *asleep,
			    int64_t nanos)
{
	struct weight running = weight_take_end(asleep, MAX(nanos, 0), recorder->clock.period);
	thread->account.surplus += running.nanos;
	weight_add(&thread->account.unplaced, running);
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
		thread->account.surplus += held.nanos;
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
	take_as_running(recorder, thread, &held, held.samples ? ran - watched : 0);
	sink_add(&recorder->sink, thread, waits_labelled_stack(recorder, thread), held);
}

// `outcome` is as for stack_table_open().
static void give_up_snapshot(struct recorder *recorder, struct thread *thread, unsigned outcome)
{
	if (!weight_is_nothing(thread->account.awaiting))
		sink_add(&recorder->sink, thread,
			 thread_labels_open_marked(recorder, thread, outcome, NULL),
			 weight_take(&thread->account.awaiting));
}

static void place_running(struct recorder *recorder, struct thread *thread, struct stack_ref stack)
{
	sink_add(&recorder->sink, thread, stack, weight_take(&thread->account.unplaced));
	sink_add(&recorder->sink, thread, stack, weight_take(&thread->account.awaiting));
}

// Goroutines move between threads, and one must not get the time of another.
static bool can_reuse_snapshot(const struct time_account *account)
{
	return account->running.sample_plus_one &&
	       account->running_goroutine == account->seen_goroutine;
}

static int64_t tick_deadline(const struct recorder *recorder)
{
	const struct tick_clock *clock = &recorder->clock;
	return clock->origin + clock->now.time + clock->period / 2;
}

// Where no inherited events sample brief threads, the few that ticks catch running are a fair draw
// from all.
static bool stands_for_brief_threads(const struct recorder *recorder, const struct thread *thread)
{
	return recorder_is_cpu_mode(recorder) && thread->id.is_newborn &&
	       thread->account.times.run < recorder->clock.period &&
	       (!recorder->capture.has_perf || thread->id.process->habits.needs_holds);
}

static void take_uncounted_time(struct recorder *recorder, struct thread *thread)
{
	struct process *process = thread->id.process;
	int64_t nanos = MAX(process->cpu_clock - process->cpu_counted, 0),
		now = recorder->clock.now.time;
	process->cpu_counted += nanos;
	weight_add(&thread->account.unplaced, (struct weight){0, nanos, MAX(now - nanos, 0), now});
}

// For a thread that is not being stopped. If a perf event's snapshot is on its way, that can add
// the native callees. Returns whether the thread's time has or will get a stack.
static bool read_unstopped(struct recorder *recorder, struct thread *thread)
{
	struct time_account *account = &thread->account;
	if (unstopped_read(recorder, thread, tick_deadline(recorder))) {
		account->unstopped =
			thread_labels_open_unwound(recorder, thread, recorder->snapshot, NULL);
		account->running = account->unstopped;
		thread->capture.follows_ticks = thread->capture.long_calls.are_made;
		capture_habits_note(thread->capture.habits, true);
	}
	if (account->unstopped.sample_plus_one && !thread->capture.is_awaited) {
		if (recorder_is_cpu_mode(recorder))
			weight_add(&account->unplaced,
				   (struct weight){1, 0, account->times_at, account->times_at});
		if (stands_for_brief_threads(recorder, thread))
			take_uncounted_time(recorder, thread);
		place_running(recorder, thread, account->running);
	}
	return account->unstopped.sample_plus_one;
}

static void request_snapshot(struct recorder *recorder, struct thread *thread)
{
	struct time_account *account = &thread->account;
	if (recorder_is_cpu_mode(recorder) && account->running.sample_plus_one &&
	    capture_request_later(&recorder->capture, &thread->capture))
		return;
	account->seen_goroutine = stack_reader_current_goroutine(&thread->id.process->reader,
								 live_target(thread->id.task.tid));
	thread->capture.asks_for_hold = thread->waiting.has_debts;
	enum capture_answer answer = capture_request(&recorder->capture, &thread->capture,
						     account->times, tick_deadline(recorder));
	if (answer != CAPTURE_USE_LAST && !thread->capture.is_stopping &&
	    read_unstopped(recorder, thread))
		return;
	if (answer == CAPTURE_FAILED)
		give_up_snapshot(recorder, thread, STACK_MISSED);
	else if (answer == CAPTURE_SPARED)
		place_running(recorder, thread,
			      account->running = thread_labels_open_marked(recorder, thread,
									   STACK_SPARED, NULL));
	else if (answer == CAPTURE_USE_LAST && can_reuse_snapshot(account))
		sink_add(&recorder->sink, thread, account->running,
			 weight_take(&account->awaiting));
}

static void request_holder_snapshot(struct recorder *recorder, struct thread *holder)
{
	struct task_call call;
	struct task_times times;
	if (!holder)
		return;
	holder->capture.asks_for_hold = true;
	if (holder->capture.is_stopping ||
	    task_read_state(&holder->id.task, &call) != TASK_RUNNING ||
	    !task_read_times(&holder->id.task, &times))
		return;
	// Until it gets a CPU, it stands where it was last stopped.
	if (times.slices == holder->capture.at_stop.slices &&
	    holder->account.running.sample_plus_one)
		waits_pay(recorder, holder, &holder->account.running);
	else
		capture_request(&recorder->capture, &holder->capture, times,
				tick_deadline(recorder));
}

static enum task_state observe_wall(struct recorder *recorder, struct thread *thread,
				    bool has_moved, int64_t ran)
{
	has_moved |= thread->account.was_overtaken;
	thread->account.was_overtaken = false;
	bool is_renamed = !has_moved &&
			  recorder->clock.now.time - thread->id.named_at > RENAME_CHECK_PERIOD &&
			  thread_labels_read_name(recorder, thread);

	place_unwatched(recorder, thread, ran);
	if (has_moved || is_renamed)
		thread->account.blocked = (struct stack_ref){0};
	bool is_surely_asleep = thread->account.is_quiet && thread->account.blocked.sample_plus_one;
	enum task_state state =
		is_surely_asleep ? TASK_BLOCKED : find_state_promptly(recorder, thread, has_moved);
	struct weight weight = weight_between(thread->account.seen, recorder->clock.now);
	thread->account.seen = recorder->clock.now;
	thread->account.was_running = state == TASK_RUNNING;

	if (state == TASK_BLOCKED) {
		// It has run between our looks more often than at them.
		if (has_moved && thread->account.running.sample_plus_one &&
		    -thread->account.surplus >
			    weight.nanos + TOLERATED_STRAY * recorder->clock.period)
			take_as_running(recorder, thread, &weight, weight.nanos);
		request_holder_snapshot(recorder, waits_charge(recorder, thread, weight));
		place_awaiting(recorder, thread);
	} else if (state == TASK_RUNNING) {
		thread->account.surplus += weight.nanos;
		weight_add(&thread->account.awaiting, weight);
		// It may be awake, and have had no CPU to move on.
		if (thread->account.blocked.sample_plus_one)
			place_awaiting(recorder, thread);
		else
			request_snapshot(recorder, thread);
	} else if (state == TASK_HIDDEN) {
		const struct task_call *call = has_moved ? NULL : &(struct task_call){NO_SYSCALL};
		thread_labels_read_name(recorder, thread);
		sink_add(&recorder->sink, thread,
			 thread_labels_open_marked(recorder, thread, STACK_HIDDEN, call), weight);
	} else {
		give_up_snapshot(recorder, thread, STACK_EXITING);
	}
	waits_pay(recorder, thread, NULL);
	return state;
}

// Among many processes, the files of one are opened only once it is to be sampled.
static void read_first_map(struct thread *thread)
{
	struct code_map *code = &thread->id.process->reader.code;
	if (!code->version)
		code_map_refresh(code, live_target(thread->id.task.tid));
}

// On busy cores a tick mostly finds a new process before its first turn. At the low rate that suits
// many processes, a snapshot of its start-up would then stand for all of a short life.
static bool is_starting_up(const struct recorder *recorder, const struct thread *thread)
{
	return recorder->settings->filter && thread->id.task.tid == thread->id.process->pid &&
	       thread->account.times.run < START_UP_TIME;
}

static enum task_state observe_cpu(struct recorder *recorder, struct thread *thread, bool has_moved)
{
	enum task_state state = thread->account.is_quiet && !has_moved
					? TASK_BLOCKED
					: find_state(recorder, thread, has_moved);
	if (thread->id.is_young && state != TASK_HIDDEN)
		return state;
	if (state == TASK_HIDDEN) {
		thread_labels_read_name(recorder, thread);
		thread->account.running =
			thread_labels_open_marked(recorder, thread, STACK_HIDDEN, NULL);
		sink_add(&recorder->sink, thread, thread->account.running,
			 weight_take(&thread->account.unplaced));
	} else if (state == TASK_RUNNING && !is_starting_up(recorder, thread)) {
		thread->account.busy_until =
			MAX(thread->account.busy_until, recorder->clock.now.time + PERF_KEPT_FOR);
		read_first_map(thread);
		request_snapshot(recorder, thread);
	} else if (state == TASK_BLOCKED && has_moved && is_worth_sampling(recorder, thread)) {
		read_first_map(thread);
		capture_request_later(&recorder->capture, &thread->capture);
	}
	return state;
}

static bool needs_perf(const struct recorder *recorder, const struct thread *thread)
{
	if (recorder->settings->filter && recorder_is_cpu_mode(recorder))
		return is_worth_sampling(recorder, thread);
	return recorder->clock.now.time <= thread->account.quiet_from + PERF_KEPT_FOR;
}

bool accounting_look(struct recorder *recorder, struct thread *thread)
{
	struct task_times old = thread->account.times;
	bool has_moved = thread_times_read(recorder, thread);
	int64_t ran = thread_times_awake(old, thread->account.times);
	enum task_state state = recorder_is_cpu_mode(recorder)
					? observe_cpu(recorder, thread, has_moved)
					: observe_wall(recorder, thread, has_moved, ran);
	thread->id.is_zombie = state == TASK_ENDED;
	// The main thread of a lone target is always looked at, since that is how its end shows.
	thread->account.is_quiet = state == TASK_BLOCKED &&
				   recorder->clock.now.time >= thread->account.quiet_from &&
				   thread->id.task.tid != recorder->settings->pid;
	if (thread->capture.perf.ring.control && !needs_perf(recorder, thread))
		capture_release(&recorder->capture, &thread->capture);
	return state == TASK_RUNNING || !task_times_equal(old, thread->account.times);
}

static bool needs_hold(const struct stack *stack, const struct snapshot *snapshot)
{
	if (stack->needs_hold || snapshot->memory.is_changing)
		return stack->needs_hold || stack->stop == UNWIND_MOVED_ON;
	vec_for_each (frame, &stack->frames)
		if (frame->kind == FRAME_NATIVE &&
		    frame->sp - snapshot->memory.start > CAPTURE_STACK_SIZE)
			return true;
	return false;
}

// Returns false if the snapshot does not show where the time went.
static bool place_by_calls(struct recorder *recorder, const struct captured *captured,
			   struct stack_ref stack)
{
	struct thread *thread = captured->thread;
	struct time_account *account = &thread->account;
	if (!captured->is_in_call)
		account->outside_calls = stack;
	if (captured->is_overcounted) {
		weight_add(&account->overcounted, weight_take(&account->unplaced));
		weight_add(&account->overcounted, weight_take(&account->awaiting));
	}
	if (account->outside_calls.sample_plus_one && !weight_is_nothing(account->overcounted))
		sink_add(&recorder->sink, thread, account->outside_calls,
			 weight_take(&account->overcounted));
	return !captured->is_overcounted;
}

static void place_snapshot(struct recorder *recorder, const struct captured *captured)
{
	struct thread *thread = captured->thread;
	struct time_account *account = &thread->account;
	struct snapshot *snapshot = captured->snapshot;
	if (recorder_is_cpu_mode(recorder)) {
		thread_times_read(recorder, thread);
		weight_add(&account->unplaced,
			   (struct weight){1, 0, account->times_at, account->times_at});
	}
	stack_reader_read(&thread->id.process->reader, snapshot, &recorder->stack);
	struct stack_ref stack = thread_labels_open_unwound(recorder, thread, snapshot, NULL);
	if (capture_note_reach(&recorder->capture, &thread->capture, snapshot,
			       needs_hold(&recorder->stack, snapshot))) {
		account->set_aside = stack;
		request_snapshot(recorder, thread);
		return;
	}
	if (account->unstopped.sample_plus_one && snapshot->memory.is_changing &&
	    !stack_table_refines(&recorder->sink.stacks, stack, account->unstopped))
		stack = account->unstopped;
	// Go preempts a goroutine that has waited long for a CPU, just before its snapshot comes.
	if (!recorder_is_cpu_mode(recorder) && !recorder->stack.goroutine.id &&
	    account->seen_goroutine && can_reuse_snapshot(account)) {
		place_running(recorder, thread, account->running);
		return;
	}
	struct task_call call = {known_sleeps_find_call(&account->sleeps, &snapshot->registers)};
	if (call.syscall != NO_SYSCALL && !weight_is_nothing(account->awaiting) &&
	    was_asleep(recorder, thread, account->awaiting))
		sink_add(&recorder->sink, thread,
			 thread_labels_open_unwound(recorder, thread, snapshot, &call),
			 weight_take(&account->awaiting));
	if (!place_by_calls(recorder, captured, stack))
		return;
	if (stands_for_brief_threads(recorder, thread))
		take_uncounted_time(recorder, thread);
	account->running = stack;
	account->running_goroutine = recorder->stack.goroutine.id;
	place_running(recorder, thread, stack);
	// A thread that has run on may have taken the lock only since.
	if (!snapshot->memory.is_changing ||
	    !capture_can_hold(&recorder->capture, &thread->capture))
		waits_pay(recorder, thread, &stack);
}

void accounting_take_snapshots(struct recorder *recorder)
{
	for (struct captured captured; capture_next(&recorder->capture, &captured);)
		place_snapshot(recorder, &captured);
}

void accounting_take_young(struct recorder *recorder, struct thread *thread, struct weight weight)
{
	struct process *process = thread->id.process;
	struct snapshot *snapshot = recorder->snapshot;
	snapshot->memory.is_changing = true;
	// The map of a young process follows its records. By now /proc may show another program.
	if (process->is_young)
		stack_reader_read_mapped(&process->reader, snapshot, &recorder->stack);
	else
		stack_reader_read(&process->reader, snapshot, &recorder->stack);
	if (!process->is_young && recorder->stack.needs_hold)
		capture_habits_note(&process->habits, true);
	sink_add(&recorder->sink, thread,
		 thread_labels_open_unwound(recorder, thread, snapshot, NULL), weight);
	int64_t ahead = weight_settle(weight.nanos, &thread->account.unplaced.nanos);
	thread->account.prepaid += ahead;
	process->cpu_counted += ahead;
}

void accounting_flush(struct recorder *recorder, struct thread *thread)
{
	struct time_account *account = &thread->account;
	bool is_sampled = is_worth_sampling(recorder, thread);
	if (!recorder_is_cpu_mode(recorder) || weight_is_nothing(account->unplaced) ||
	    (is_sampled && account->unplaced.nanos < 2 * recorder->clock.period))
		return;
	sink_add(&recorder->sink, thread,
		 is_sampled && account->running.sample_plus_one
			 ? account->running
			 : thread_labels_open_marked(recorder, thread, STACK_MISSED, NULL),
		 weight_take(&account->unplaced));
}

void accounting_end(struct recorder *recorder, struct thread *thread)
{
	capture_forget(&recorder->capture, &thread->capture);
	accounting_take_snapshots(recorder);
	waits_end_thread(recorder, thread);
	place_unwatched(recorder, thread, 0);
	if (thread->id.is_gone)
		give_up_snapshot(recorder, thread, STACK_EXITING);
	place_awaiting(recorder, thread);
	if (stands_for_brief_threads(recorder, thread))
		thread->id.process->cpu_counted -= weight_take(&thread->account.overcounted).nanos;
	if (!weight_is_nothing(thread->account.overcounted))
		sink_add(&recorder->sink, thread,
			 thread_labels_open_marked(recorder, thread, STACK_MISSED, NULL),
			 thread->account.overcounted);
	weight_add(&thread->account.unplaced, weight_take(&thread->account.awaiting));
	if (weight_is_nothing(thread->account.unplaced))
		return;
	if (!thread->account.running.sample_plus_one &&
	    stands_for_brief_threads(recorder, thread)) {
		thread->id.process->cpu_counted -=
			thread->account.unplaced.nanos; // The next one that is caught gets it.
		return;
	}
	if (!thread->account.running.sample_plus_one)
		thread->account.running = thread->account.set_aside;
	if (!thread->account.running.sample_plus_one)
		thread->account.running =
			thread_labels_open_marked(recorder, thread, STACK_MISSED, NULL);
	sink_add(&recorder->sink, thread, thread->account.running, thread->account.unplaced);
}

#include "sampler/look/live_look.h"

#include <pthread.h>
#include <unistd.h>

#include "base/clock.h"
#include "sampler/capture/capture.h"
#include "sampler/look/look.h"
#include "sampler/process_set.h"

// A running thread needs a CPU to stop on. This is for the next one of them.
#define PATIENCE NANOS_PER_SECOND

enum { COPY_SIZE = 8 << 10, BLOCKED_READ_TRIES = 3, FILE_BUDGET = 512 };

// So often are the holders of locks read anew, until no lock changes hands meanwhile.
enum { HOLDER_TRIES = 5 };

// A cycle must be found whole twice, so far apart. A try fails when one of its threads stirs.
enum { CONFIRMATION_MICROS = 30000, CONFIRMATION_TRIES = 100, RETRY_MICROS = 1000 };

struct live_look {
	struct look look;
	const struct sampler_settings *settings;
	int folder;
	struct capture capture;
	struct capture_habits habits;
	VEC(struct thread *) running; // Their `is_gone` is set once they are dealt with.
	struct error *err;
};

// Returns TASK_BLOCKED only if the thread slept all through the reading.
static enum task_state read_if_blocked(struct live_look *live, struct task *task,
				       struct seen_thread *thread_out)
{
	struct look *look = &live->look;
	for (int i = 0; i < BLOCKED_READ_TRIES; i++) {
		struct task_times before, after;
		struct task_call call;
		enum task_state state =
			task_read_times(task, &before) ? task_read_state(task, &call) : TASK_ENDED;
		if (state != TASK_BLOCKED)
			return state;
		snapshot_take(look->snapshot, live_target(task->tid), &call.registers, COPY_SIZE);
		if (live->settings->kernel)
			kernel_stack_read(&look->snapshot->kernel, task->tid);
		*thread_out = look_read(look, look->snapshot, &call);
		if (task_read_times(task, &after) && task_times_equal(before, after))
			return TASK_BLOCKED;
	}
	return TASK_RUNNING;
}

static str_id read_name(struct look *look, struct task *task)
{
	char room[TASK_NAME_SIZE];
	struct span name;
	task_read_name(task, room, &name);
	return look_intern(look, name.len ? name : SPAN("[unnamed]"));
}

static void add(struct look *look, struct task *task, struct seen_thread thread, unsigned outcome)
{
	thread.name = read_name(look, task);
	look_add_thread(look, thread, outcome);
}

static void add_without_stack(struct look *look, struct task *task, unsigned outcome)
{
	add(look, task, (struct seen_thread){task->tid, .syscall = NO_SYSCALL}, outcome);
}

// Returns false if it is running.
static bool add_unless_running(struct live_look *live, struct task *task)
{
	struct seen_thread thread;
	enum task_state state = read_if_blocked(live, task, &thread);
	if (state == TASK_BLOCKED)
		add(&live->look, task, thread, live->look.stack.stop);
	else if (state == TASK_HIDDEN)
		add_without_stack(&live->look, task, STACK_HIDDEN);
	return state != TASK_RUNNING;
}

static void add_sleepers(struct live_look *live, const pid_vec *tids)
{
	vec_for_each (tid, tids) {
		CLEANUP(task_deinit) struct task task;
		task_init(&task, *tid, live->folder, INT32_MAX);
		if (add_unless_running(live, &task))
			continue;
		struct thread *thread = NEW(struct thread);
		task_init(&thread->id.task, *tid, live->folder, 0);
		thread_capture_init(&thread->capture, thread, &thread->id.task, &live->habits);
		vec_push(&live->running, thread);
	}
}

static void settle(struct live_look *live, struct thread *thread)
{
	thread->id.is_gone = true;
	capture_forget(&live->capture, &thread->capture);
}

static void take_snapshots(struct live_look *live)
{
	for (struct captured captured; capture_next(&live->capture, &captured);) {
		if (captured.thread->id.is_gone)
			continue;
		struct seen_thread seen = look_read(&live->look, captured.snapshot, NULL);
		add(&live->look, &captured.thread->id.task, seen, live->look.stack.stop);
		settle(live, captured.thread);
	}
}

static void request_snapshot(struct live_look *live, struct thread *thread, int64_t deadline)
{
	struct task *task = &thread->id.task;
	struct task_times times = {0};
	bool is_late = clock_monotonic() > deadline;
	if (thread->capture.is_stopping && !is_late)
		return;
	if (!thread->capture.is_stopping && add_unless_running(live, task)) {
		settle(live, thread);
		return;
	}
	task_read_times(task, &times);
	enum capture_answer answer =
		is_late ? CAPTURE_FAILED
			: capture_request(&live->capture, &thread->capture, times, deadline);
	// A stop also fails if the thread has just ended, or another recorder has it for a moment.
	if (answer == CAPTURE_SPARED || is_late) {
		add_without_stack(&live->look, task, is_late ? STACK_MISSED : STACK_SPARED);
		settle(live, thread);
	}
}

// On a thread of its own, as capture.h asks. When that ends, the kernel lets go of all it holds.
static void *add_runners(void *context)
{
	struct live_look *live = context;
	if ((live->err = capture_start(&live->capture)))
		return NULL;
	int64_t deadline = clock_monotonic() + PATIENCE;
	for (size_t left = live->running.len, before; (before = left);) {
		left = 0;
		vec_for_each (thread, &live->running) {
			if (!(*thread)->id.is_gone)
				request_snapshot(live, *thread, deadline);
			take_snapshots(live);
			left += !(*thread)->id.is_gone;
		}
		if (left < before)
			deadline = clock_monotonic() + PATIENCE;
		if (left)
			capture_wait(&live->capture, clock_monotonic() + NANOS_PER_MILLI, NULL);
		take_snapshots(live);
	}
	capture_end(&live->capture);
	return NULL;
}

static struct error *run_add_runners(struct live_look *live)
{
	// Ctrl-Z must not suspend us while we hold a thread of the target.
	sigset_t suspending, old;
	sigemptyset(&suspending);
	sigaddset(&suspending, SIGTSTP);
	sigaddset(&suspending, SIGTTIN);
	sigaddset(&suspending, SIGTTOU);
	pthread_sigmask(SIG_BLOCK, &suspending, &old);
	pthread_t thread;
	int failure = pthread_create(&thread, NULL, add_runners, live);
	if (!failure)
		pthread_join(thread, NULL);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return failure ? error_errno(failure, "cannot start a thread") : live->err;
}

static struct error *add_threads(struct live_look *live, const pid_vec *tids)
{
	live->capture = (struct capture){.period = NANOS_PER_MILLI,
					 .wants_kernel = live->settings->kernel,
					 .file_budget = FILE_BUDGET};
	add_sleepers(live, tids);
	struct error *err = live->running.len ? run_add_runners(live) : NULL;
	vec_for_each (thread, &live->running)
		thread_destroy(*thread);
	live->running.len = 0;
	return err;
}

// Returns 0 unless it waits for a lock that lies in memory, and so can change hands in an instant.
static uint64_t key_of_lock(const struct wait *wait)
{
	bool is_in_memory = wait->kind == WAIT_MUTEX || wait->kind == WAIT_PI_FUTEX ||
			    wait->kind == WAIT_RWLOCK || wait->kind == WAIT_RUNTIME;
	return is_in_memory ? hash_mix(wait->id, wait->kind) : 0;
}

// From each such lock to the thread that holds it now.
static struct number_map find_holders(struct look *look)
{
	struct number_map holders = {0};
	vec_for_each (thread, &look->threads) {
		uint64_t lock = key_of_lock(&thread->wait);
		if (!lock || number_map_get(&holders, lock) != NO_INDEX)
			continue;
		struct waiter waiter = {live_target(thread->tid), &look->reader};
		pid_t tid = wait_find_holder(look->finder, waiter, &thread->wait).tid;
		if (tid)
			number_map_intern(&holders, lock, (uint32_t)tid);
	}
	return holders;
}

static struct error *add_holders_anew(struct live_look *live, const struct number_map *holders)
{
	CLEANUP(vec_deinit) pid_vec tids = {0};
	CLEANUP(number_map_deinit) struct number_map listed = {0};
	vec_for_each (thread, &live->look.threads) {
		uint32_t tid = number_map_get(holders, key_of_lock(&thread->wait));
		if (number_map_get(&live->look.thread_by_tid, tid) != NO_INDEX &&
		    number_map_intern(&listed, tid, (uint32_t)tids.len) == tids.len)
			vec_push(&tids, (pid_t)tid);
	}
	return add_threads(live, &tids);
}

// The threads were read one after another. A holder is named only if it had the lock just before
// and just after its stack was read.
static struct error *confirm_holders(struct live_look *live)
{
	bool has_doubts = true;
	for (int i = 0; i < HOLDER_TRIES && has_doubts; i++) {
		CLEANUP(number_map_deinit) struct number_map before = find_holders(&live->look);
		TRY(add_holders_anew(live, &before));
		CLEANUP(number_map_deinit) struct number_map after = find_holders(&live->look);
		has_doubts = false;
		vec_for_each (thread, &live->look.threads) {
			uint64_t lock = key_of_lock(&thread->wait);
			if (!lock)
				continue;
			uint32_t first = number_map_get(&before, lock),
				 last = number_map_get(&after, lock);
			bool is_sure = first == last && last != NO_INDEX;
			has_doubts |= first != last || (!is_sure && thread->wait.holder.tid);
			thread->wait.holder.tid = is_sure ? (pid_t)last : 0;
		}
	}
	return NULL;
}

enum sighting { CYCLE_WHOLE, CYCLE_STIRRED, CYCLE_BROKEN };

// A number that changes when any of the threads runs.
static uint64_t hash_times(struct live_look *live, const index_vec *cycle)
{
	uint64_t hash = 0;
	vec_for_each (index, cycle) {
		CLEANUP(task_deinit) struct task task;
		task_init(&task, live->look.threads.items[*index].tid, live->folder, 0);
		struct task_times times = {0};
		task_read_times(&task, &times);
		hash = hash_mix(hash, hash_bytes(&times, sizeof(times)));
	}
	return hash;
}

// If none of the threads runs meanwhile, all that is read of them is true of one moment.
static enum sighting read_cycle(struct live_look *live, const index_vec *cycle)
{
	uint64_t times = hash_times(live, cycle);
	vec_for_each (index, cycle) {
		const struct seen_thread *old = &live->look.threads.items[*index];
		CLEANUP(task_deinit) struct task task;
		task_init(&task, old->tid, live->folder, INT32_MAX);
		struct seen_thread now;
		enum task_state state = read_if_blocked(live, &task, &now);
		if (state == TASK_RUNNING)
			return CYCLE_STIRRED;
		if (state != TASK_BLOCKED || now.lock != old->lock ||
		    now.wait.holder.tid != old->wait.holder.tid)
			return CYCLE_BROKEN;
	}
	return hash_times(live, cycle) == times ? CYCLE_WHOLE : CYCLE_STIRRED;
}

static bool confirm_cycle(void *context, const index_vec *cycle)
{
	struct live_look *live = context;
	bool was_whole = false;
	for (int i = 0; i < CONFIRMATION_TRIES; i++) {
		enum sighting sighting = read_cycle(live, cycle);
		if (sighting == CYCLE_BROKEN || (sighting == CYCLE_WHOLE && was_whole))
			return sighting == CYCLE_WHOLE;
		was_whole |= sighting == CYCLE_WHOLE;
		usleep(sighting == CYCLE_WHOLE ? CONFIRMATION_MICROS : RETRY_MICROS);
	}
	return false;
}

static void live_look_deinit(struct live_look *live)
{
	vec_deinit(&live->running);
	look_deinit(&live->look);
}

// The main thread may have ended before the others.
static struct target find_live_thread(const pid_vec *tids, pid_t pid)
{
	vec_for_each (tid, tids)
		if (proc_status_number(*tid, "VmSize:", 10))
			return live_target(*tid);
	return live_target(pid);
}

struct error *look_at_process(const struct sampler_settings *settings, struct profile *profile,
			      struct diag *diag, struct recording *recording)
{
	CLEANUP(file_closep) int folder = task_open_folder(settings->pid);
	CLEANUP(vec_deinit) pid_vec tids = {0};
	proc_list_numbers(folder, &tids);
	CLEANUP(live_look_deinit)
	struct live_look live = {
		.settings = settings,
		.folder = folder,
		.habits.needs_holds = 1,
	};
	struct look *look = &live.look;
	look_init(look, find_live_thread(&tids, settings->pid), settings->pid, profile,
		  settings->native);
	profile->time_nanos = clock_wall();
	CLEANUP(task_deinit) struct task main_thread;
	task_init(&main_thread, settings->pid, folder, 0);
	look->process = read_name(look, &main_thread);

	look_add_goroutines(look);
	TRY(add_threads(&live, &tids));
	TRY(confirm_holders(&live));
	look_add_goroutines(look); // Those that have left their threads meanwhile.
	if (!look->threads.len)
		return error_new("it has ended");
	look_settle_cycles(look, confirm_cycle, &live);
	look_finish(look, recording, diag);
	return NULL;
}

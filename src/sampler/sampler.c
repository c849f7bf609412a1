#include "sampler/sampler.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/thread.h"
#include "sampler/accounting.h"
#include "sampler/capture/jitter.h"
#include "sampler/cpu_totals.h"
#include "sampler/left_out.h"
#include "sampler/many/chooser.h"
#include "sampler/short_lived.h"
#include "sampler/sink/compaction.h"
#include "sampler/sink/excerpt.h"
#include "sampler/sink/handover.h"
#include "sampler/thread_tracker.h"
#include "sampler/waits.h"
#include "target/access.h"
#include "target/launch.h"

#define LONGEST_WAIT (100 * NANOS_PER_MILLI) // Between checks for a request to stop.
#define LAST_SNAPSHOTS_WAIT (20 * NANOS_PER_MILLI)
#define PROGRESS_PERIOD (200 * NANOS_PER_MILLI)
#define SUSPENDED_AFTER (2 * NANOS_PER_SECOND)

enum {
	SCHEDULER_SLICE_NANOS = 100000,
	PROMPT_NICENESS = -10,
	SPARE_FILES = 256,
	EXPECTED_FILES = 8192,
	MOST_KEPT_FILES = 4096, // Of the threads of many processes.
};

// What the sampling thread shares with the caller's.
struct session {
	struct recorder recorder;
	struct short_lived short_lived;
	sigset_t idle_mask;
	int target_fd; // A pidfd; -1 with a filter, or on a kernel that has none.
	_Atomic int64_t elapsed, samples;
	struct error *err;
};

void recording_deinit(struct recording *recording)
{
	vec_for_each (fd, &recording->open_files)
		file_closep(fd);
	vec_deinit(&recording->open_files);
	vec_deinit(&recording->living);
}

struct error *sampler_check_system(void)
{
	TRY(access_check_system());
	return capture_check_allowed();
}

struct error *sampler_find_process(int64_t id, pid_t *pid_out)
{
	TRY(sampler_check_system());
	return access_find_process(id, pid_out);
}

struct error *sampler_launch(const char *const *argv, pid_t *pid_out)
{
	TRY(sampler_check_system());
	return launch_command(argv, pid_out);
}

// With a short slice we get a CPU as soon as we wake, so a stopped thread is soon released.
static void ask_to_be_prompt(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime, deadline, period;
	} attributes = {
		.size = sizeof(attributes),
		.policy = SCHED_OTHER,
		.nice = getpriority(PRIO_PROCESS, 0),
		.runtime = SCHEDULER_SLICE_NANOS,
	};
	if (sched_getscheduler(0) == SCHED_OTHER)
		syscall(SYS_sched_setattr, 0, &attributes, 0);
	prctl(PR_SET_TIMERSLACK, 1);
	// On busy cores a tick is late unless we come first. This takes privilege, and may fail.
	if (attributes.nice == 0)
		setpriority(PRIO_PROCESS, 0, PROMPT_NICENESS);
}

// Returns how many descriptors may be held just to save opening them again.
static int raise_file_limit(void)
{
	struct rlimit limit = {0};
	getrlimit(RLIMIT_NOFILE, &limit);
	if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) == 0)
		limit.rlim_cur = limit.rlim_max;
	int most = (int)MIN(limit.rlim_cur, INT32_MAX);
	// Once a process has threads, each doubling of its table of files stalls for milliseconds.
	CLEANUP(file_closep) int any = open("/", O_PATH | O_CLOEXEC);
	CLEANUP(file_closep) int high = fcntl(any, F_DUPFD_CLOEXEC, MIN(most, EXPECTED_FILES) - 1);
	return most - MAX(SPARE_FILES, most / 4);
}

static bool is_told_to_stop(const struct sampler_settings *settings)
{
	return settings->stop && *settings->stop;
}

// At a low rate, the next sample could be long in noticing.
static bool has_target_ended(const struct session *session)
{
	return session->target_fd >= 0 &&
	       poll(&(struct pollfd){session->target_fd, POLLIN}, 1, 0) > 0;
}

static void take_snapshots(struct session *session, int64_t deadline)
{
	capture_wait(&session->recorder.capture, deadline, &session->idle_mask);
	accounting_take_snapshots(&session->recorder);
}

static void wait_until(struct session *session, int64_t time)
{
	const struct tick_clock *clock = &session->recorder.clock;
	// From the start of the last tick, since we can be suspended in the middle of one.
	int64_t deadline = clock->origin + time, now = clock->origin + clock->now.time;
	do {
		take_snapshots(session, MIN(deadline, now + LONGEST_WAIT));
		short_lived_collect(&session->short_lived, &session->recorder);
		int64_t before = now;
		now = clock_monotonic();
		// Nothing is known of the time that we spent stopped, so it is cut out.
		if (now - before > SUSPENDED_AFTER) {
			tick_clock_cut(&session->recorder.clock, now - before);
			deadline += now - before;
		}
	} while (now < deadline && !is_told_to_stop(session->recorder.settings) &&
		 !has_target_ended(session));
}

// A thread that was stopped for this tick must not wait while we copy.
static void hand_over(struct session *session, bool drains)
{
	struct recorder *recorder = &session->recorder;
	int64_t deadline = clock_monotonic() + MIN(recorder->clock.period / 4, NANOS_PER_MILLI);
	while (recorder->capture.awaited.len && clock_monotonic() < deadline)
		take_snapshots(session, deadline);
	if (drains)
		thread_tracker_flush(recorder);
	handover_serve(recorder->settings->handover, recorder);
	if (drains) {
		compaction_now(recorder);
		session->short_lived.births = 0;
	}
}

static bool tick(struct session *session, int64_t due, bool is_last)
{
	struct recorder *recorder = &session->recorder;
	tick_clock_advance(&recorder->clock, due);
	size_t quiet_turns = (size_t)(QUIET_LOOKS_PER_SECOND / recorder->settings->hz) + 1;
	// An excerpt needs the time of every thread up to now.
	const struct handover_request *request = handover_wanted(recorder->settings->handover);
	bool drains = request && request->drains;
	if (drains)
		cpu_totals_read_children(recorder);
	chooser_update(recorder, is_last || drains);
	bool is_alive =
		thread_tracker_tick(recorder, is_last || request ? SIZE_MAX : quiet_turns) ||
		recorder->settings->filter;
	chooser_settle(recorder);
	left_out_check(recorder, is_last);
	if (request)
		hand_over(session, drains);
	compaction_if_due(recorder);
	if (is_alive && !is_last)
		short_lived_renew(&session->short_lived, recorder);
	session->elapsed = recorder->clock.now.time;
	session->samples = recorder->sink.samples;
	return is_alive;
}

static void tick_until_done(struct session *session)
{
	struct recorder *recorder = &session->recorder;
	int64_t end = recorder->settings->duration ? recorder->settings->duration : INT64_MAX;
	for (int64_t slot = 0;;
	     slot = MAX(slot + 1, recorder->clock.now.time / recorder->clock.period)) {
		// At a random moment of each period, so that periodic work cannot fall into step.
		int64_t time = slot * recorder->clock.period +
			       jitter(&recorder->capture.random, recorder->clock.period);
		wait_until(session, MIN(time, end));
		bool is_last = time >= end || is_told_to_stop(recorder->settings) ||
			       has_target_ended(session);
		if (!tick(session, MIN(time, end), is_last) || is_last)
			break;
	}
	short_lived_end_round(&session->short_lived, recorder);
	// A thread that we abandon in mid-stop is released by the kernel, but may see EINTR.
	int64_t deadline = clock_monotonic() + LAST_SNAPSHOTS_WAIT,
		patience = deadline + NANOS_PER_SECOND;
	for (int64_t now; (now = clock_monotonic()) <
				  (recorder->capture.may_hold_threads ? patience : deadline) &&
			  (recorder->capture.awaited.len || recorder->capture.may_hold_threads);)
		take_snapshots(session, now + NANOS_PER_MILLI);
}

static void *sample(void *context)
{
	struct session *session = context;
	struct recorder *recorder = &session->recorder;
	session->err = capture_start(&recorder->capture);
	if (session->err)
		return NULL;
	ask_to_be_prompt();

	pid_t pid = recorder->settings->pid;
	if (recorder->settings->filter)
		chooser_begin(recorder);
	bool is_alive = !pid || thread_tracker_add(recorder, (struct newcomer){pid, pid});
	left_out_check(recorder, true);
	sink_profile(&recorder->sink)->axis.origin = clock_wall();
	session->recorder.clock.origin = clock_monotonic();
	if (is_alive)
		tick_until_done(session);
	thread_tracker_end(recorder);
	capture_end(&recorder->capture);
	return NULL;
}

static void join_showing_progress(pthread_t sampler, struct session *session, struct diag *diag)
{
	const struct sampler_settings *settings = session->recorder.settings;
	if (!settings->shows_progress) {
		pthread_join(sampler, NULL);
		return;
	}
	AUTO_FREE char *subject = settings->filter ? memory_string("processes")
						   : memory_printf("pid %d", settings->pid);
	while (!thread_join_within(sampler, PROGRESS_PERIOD)) {
		double elapsed = (double)session->elapsed;
		diag_progress(diag, settings->duration ? elapsed / (double)settings->duration : -1,
			      "Recording %s: %.1f s, %" PRId64 " samples%s", subject,
			      elapsed / NANOS_PER_SECOND, (int64_t)session->samples,
			      settings->stop ? "; Ctrl-C ends it" : "");
	}
	diag_progress_end(diag);
}

// A thread of its own has no other children to wait for, and takes its scheduling with it.
static struct error *run_session(struct session *session, struct diag *diag)
{
	// Ctrl-Z must not suspend us while we hold a thread of the target.
	sigset_t suspending;
	sigemptyset(&suspending);
	sigaddset(&suspending, SIGTSTP);
	sigaddset(&suspending, SIGTTIN);
	sigaddset(&suspending, SIGTTOU);
	pthread_sigmask(SIG_BLOCK, &suspending, &session->idle_mask);
	pthread_t sampler;
	int failure = pthread_create(&sampler, NULL, sample, session);
	if (!failure)
		join_showing_progress(sampler, session, diag);
	pthread_sigmask(SIG_SETMASK, &session->idle_mask, NULL);
	return failure ? error_errno(failure, "cannot start a thread") : session->err;
}

static void recorder_init(struct recorder *recorder, const struct sampler_settings *settings)
{
	int64_t period = NANOS_PER_SECOND / settings->hz;
	int file_budget = raise_file_limit();
	*recorder = (struct recorder){
		.settings = settings,
		.clock.period = period,
		.processes = {.file_budget = file_budget, .is_native = settings->native},
		.capture = {.period = period,
			    .is_cpu_mode = settings->mode == SAMPLER_CPU,
			    .wants_kernel = settings->kernel,
			    .file_budget = file_budget,
			    .child = settings->pid},
		.snapshot = NEW(struct snapshot),
	};
	sink_init(&recorder->sink, settings->mode, period);
	if (!settings->filter)
		return;
	process_table_init(&recorder->table);
	stack_table_add_blank_mapping(&recorder->sink.stacks);
	recorder->processes.files.are_many = true;
	// The rest is for events and programs.
	recorder->processes.file_budget = MIN(file_budget / 4, MOST_KEPT_FILES);
	recorder->processes.most_processes = (size_t)MAX(file_budget, 0) / 2;
}

static void recorder_deinit(struct recorder *recorder)
{
	stack_deinit(&recorder->stack);
	snapshot_destroy(recorder->snapshot);
	waits_deinit(&recorder->waits);
	sink_deinit(&recorder->sink);
	vec_deinit(&recorder->clock.cuts);
	process_set_deinit(&recorder->processes);
	if (recorder->settings->filter)
		process_table_deinit(&recorder->table);
}

struct error *sampler_check_hz(int64_t hz)
{
	return hz < 1 || hz > SAMPLER_MAX_HZ ? error_new("-hz must be from 1 to %d", SAMPLER_MAX_HZ)
					     : NULL;
}

struct error *sampler_check_kernel(void)
{
	CLEANUP(file_closep) int perf = perf_probe_open_idle();
	if (perf < 0)
		return error_new("-kernel: perf events are refused; %s", access_perf_remedy());
	return error_wrap(kernel_stack_check_allowed(), "-kernel");
}

struct error *sampler_record(const struct sampler_settings *settings, struct profile *profile,
			     struct diag *diag, struct recording *recording)
{
	CLEANUP(file_closep) int target_fd = (int)syscall(SYS_pidfd_open, settings->pid, 0);
	struct session session = {.target_fd = target_fd};
	struct recorder *recorder = &session.recorder;
	recorder_init(recorder, settings);
	struct error *err = run_session(&session, diag);
	handover_close(settings->handover);
	if (session.short_lived.births > MAX_LABELLED_BIRTHS)
		diag_warn(diag,
			  "only the first %d of %" PRId64
			  " brief threads are labelled with their ids",
			  MAX_LABELLED_BIRTHS, session.short_lived.births);

	struct excerpt excerpt;
	excerpt_take(&excerpt, recorder, 0);
	recorder_deinit(recorder);
	excerpt_finish(&excerpt, profile, diag, recording);
	return err;
}

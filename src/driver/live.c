#include "driver/live.h"

#include <signal.h>

#include "base/thread.h"
#include "driver/load.h"
#include "sampler/sampler.h"
#include "sampler/sink/handover.h"
#include "source/pid.h"
#include "symbolize/open_binaries.h"

#define FIRST_WAIT (NANOS_PER_SECOND / 4)
#define NAP (NANOS_PER_SECOND / 100)

// That gives each thread more samples than a screen has columns, for less than half the usual cost.
enum { DEFAULT_SECONDS = 10, DEFAULT_HZ = 39, MAX_SECONDS = 1000000 };

// One thread records. Another takes what it has, and names it.
struct live {
	const char *name;
	const struct options *options;
	struct source_settings settings;
	struct open_binaries binaries;
	sigset_t mask_before;
	pthread_t recorder, namer;
	atomic_int stop;
	atomic_bool has_ended;
	_Atomic(struct profile *) latest;

	// The recorder's, until it is joined.
	struct profile *last;
	struct diag said;
	struct error *err;
};

bool live_is_wanted(const text_list *sources, const struct options *options)
{
	return sources->len == 1 && !options->base.len && !options->diff_base.len &&
	       source_kind_of(*sources->items) == &pid_source &&
	       !span_ends_with(span_of(*sources->items), "/now");
}

static void *record(void *context)
{
	struct live *live = context;
	live->err = pid_source.load(live->name, &live->settings, live->last, &live->said);
	return NULL;
}

// Takes the profile over. `said` has the messages of recording it.
static struct error *publish(struct live *live, struct profile *taken, struct diag *said)
{
	CLEANUP(profile_destroyp) struct profile *profile = taken;
	CLEANUP(buffer_deinit) struct buffer warnings = {0};
	CLEANUP(diag_deinit) struct diag diag = {.warnings = &warnings};
	diag_forward(said, &diag);
	profile->source_name = profile_intern(profile, span_of(live->name));
	profile_ensure_mapping(profile);
	TRY(load_finish(profile, live->options, &live->binaries, &diag));
	profile->warnings = profile_intern(profile, buffer_span(&warnings));
	profile->is_frozen = true;
	profile_destroy(atomic_exchange(&live->latest, TAKE(profile)));
	return NULL;
}

static struct error *take_last_seconds(struct live *live)
{
	CLEANUP(profile_destroyp) struct profile *profile = profile_create();
	CLEANUP(recording_deinit) struct recording recording = {0};
	CLEANUP(diag_deinit) struct diag said = {0};
	struct handover_request request = {.last = live->settings.last};
	return handover_take(live->settings.handover, request, profile, &said, &recording)
		       ? publish(live, TAKE(profile), &said)
		       : NULL;
}

static void *name_each_second(void *context)
{
	struct live *live = context;
	struct error *err = NULL;
	for (int64_t due = clock_monotonic() + FIRST_WAIT;
	     !thread_join_within(live->recorder, MAX(due - clock_monotonic(), NAP));) {
		due = clock_monotonic() + NANOS_PER_SECOND;
		if (!live->stop && (err = take_last_seconds(live)))
			live->stop = 1;
	}
	if (!live->stop && !live->err)
		err = publish(live, TAKE(live->last), &live->said);
	if (live->err)
		error_destroy(err);
	live->err = error_wrap(live->err ? live->err : err, "%s", live->name);
	live->has_ended = true;
	return NULL;
}

static struct error *start_threads(struct live *live)
{
	sigset_t blocked, for_caller;
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGTSTP);
	pthread_sigmask(SIG_BLOCK, &blocked, &live->mask_before);
	sigaddset(&blocked, SIGWINCH); // It is to interrupt the caller's wait for a key.
	pthread_sigmask(SIG_BLOCK, &blocked, &for_caller);
	int failure = pthread_create(&live->recorder, NULL, record, live);
	if (!failure && (failure = pthread_create(&live->namer, NULL, name_each_second, live))) {
		live->stop = 1;
		pthread_join(live->recorder, NULL);
	}
	pthread_sigmask(SIG_SETMASK, &for_caller, NULL);
	return failure ? error_errno(failure, "cannot start a thread") : NULL;
}

static void release(struct live *live)
{
	// A Ctrl-Z that was pressed long ago must not suspend us now.
	sigset_t suspending;
	sigemptyset(&suspending);
	sigaddset(&suspending, SIGTSTP);
	sigtimedwait(&suspending, NULL, &(struct timespec){0});
	pthread_sigmask(SIG_SETMASK, &live->mask_before, NULL);
	handover_destroy(live->settings.handover);
	open_binaries_deinit(&live->binaries);
	profile_destroy(live->latest);
	profile_destroy(live->last);
	diag_deinit(&live->said);
	error_destroy(live->err);
	free(live);
}

struct error *live_start(const char *name, const struct options *options, struct diag *diag,
			 struct live **live_out, struct profile **first_out)
{
	struct live *live = NEW(struct live);
	*live = (struct live){name, options, options->source, .last = profile_create()};
	int64_t seconds = options->source.seconds > 0 ? MIN(options->source.seconds, MAX_SECONDS)
						      : DEFAULT_SECONDS;
	live->settings.last = seconds * NANOS_PER_SECOND;
	live->settings.hz = options->source.hz ? options->source.hz : DEFAULT_HZ;
	live->settings.handover = handover_create();
	live->settings.stop = &live->stop;
	live->settings.symbolize = options->symbolize;
	live->settings.symbolize_skip = options->symbolize_skip;
	struct error *err = start_threads(live);
	if (err) {
		release(live);
		return err;
	}
	*live_out = live;
	diag_progress(diag, -1, "Recording %s", name);
	while (!live->latest && !live->has_ended)
		nanosleep(&(struct timespec){.tv_nsec = NAP}, NULL);
	diag_progress_end(diag);
	*first_out = live_take(live);
	return *first_out ? NULL : live_take_error(live);
}

struct profile *live_take(struct live *live)
{
	return atomic_exchange(&live->latest, NULL);
}

bool live_has_ended(struct live *live)
{
	return live->has_ended;
}

struct error *live_take_error(struct live *live)
{
	return TAKE(live->err);
}

void live_destroy(struct live *live)
{
	if (!live)
		return;
	live->stop = 1;
	pthread_join(live->namer, NULL);
	release(live);
}

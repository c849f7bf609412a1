#include "collect/retention.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include "store/store.h"

// It prunes this often within the time that is kept, and at least hourly.
enum { PRUNINGS = 20 };
#define MAX_PAUSE_NANOS (3600 * NANOS_PER_SECOND)

struct retention {
	struct store_settings store;
	int64_t nanos;
	struct diag log;
	sem_t must_stop;
	pthread_t thread;
};

static struct error *prune(struct retention *retention)
{
	CLEANUP(store_closep) struct store *store = NULL;
	TRY(store_open(&retention->store, STORE_CHANGE, &store));
	uint64_t count = 0;
	TRY(store_prune(store, times_add(clock_wall(), -retention->nanos), &count));
	if (count)
		diag_note(&retention->log, "Removed %" PRIu64 " profile%s older than -retention",
			  count, count == 1 ? "" : "s");
	return NULL;
}

static void *run(void *context)
{
	struct retention *retention = context;
	int64_t pause = MAX(NANOS_PER_SECOND, MIN(retention->nanos / PRUNINGS, MAX_PAUSE_NANOS));
	for (;;) {
		CLEANUP(error_destroyp) struct error *err = prune(retention);
		if (err)
			diag_warn(&retention->log, "-retention: %s; trying again later",
				  error_message(err));
		int64_t time = clock_monotonic() + pause;
		struct timespec until = {time / NANOS_PER_SECOND, time % NANOS_PER_SECOND};
		if (TEMP_FAILURE_RETRY(
			    sem_clockwait(&retention->must_stop, CLOCK_MONOTONIC, &until)) == 0)
			return NULL;
	}
}

struct error *retention_start(const struct store_settings *store, int64_t nanos, FILE *log,
			      struct retention **retention_out)
{
	AUTO_FREE struct retention *retention = NEW(struct retention);
	*retention = (struct retention){*store, nanos, {.stream = log}};
	sem_init(&retention->must_stop, 0, 0);
	int failure = pthread_create(&retention->thread, NULL, run, retention);
	if (failure)
		return error_errno(failure, "cannot start a thread");
	*retention_out = TAKE(retention);
	return NULL;
}

void retention_stop(struct retention *retention)
{
	if (!retention)
		return;
	sem_post(&retention->must_stop);
	pthread_join(retention->thread, NULL);
	diag_deinit(&retention->log);
	free(retention);
}

#include "collect/delivery.h"

#include <inttypes.h>
#include <pthread.h>
#include <unistd.h>

#include "collect/packed_profile.h"
#include "collect/spool.h"

// Beyond this the store is too slow, or hangs, and the oldest in the spool make room.
enum { MAX_QUEUED_BYTES = 48 << 20 };

// ClickHouse wants few, large inserts, and SQLite waits for the disk at each.
#define PAUSE_NANOS NANOS_PER_SECOND

// At the end, what is left of a backlog after this time stays in the spool.
#define LAST_TURN_NANOS (2 * NANOS_PER_SECOND)

struct delivery {
	struct store_settings settings;
	struct spool *spool;
	char *spool_folder;
	pthread_t thread;

	pthread_mutex_t lock; // For the next four.
	pthread_cond_t must_stop;
	packed_profile_vec queue;
	size_t queued_bytes;
	bool is_stopping;

	// These are the thread's own.
	struct store *store;   // NULL after a failure.
	struct error *failure; // Of the last write.
	struct diag log;
	struct delivery_counts counts;
};

static void report_failure(struct delivery *delivery, struct error *err)
{
	if (!delivery->failure || strcmp(error_message(delivery->failure), error_message(err)) != 0)
		diag_warn(&delivery->log, "%s; profiles wait in %s", error_message(err),
			  delivery->spool_folder);
	error_destroy(delivery->failure);
	delivery->failure = err;
	store_close(TAKE(delivery->store));
}

// Empties the batch, and says whether it was stored.
static bool put(struct delivery *delivery, struct store_batch *batch)
{
	size_t new_count = 0, count = batch->profiles.len;
	if (count == 0)
		return true;
	struct error *err = NULL;
	if (!delivery->store)
		err = store_open(&delivery->settings, STORE_CREATE, &delivery->store);
	err = err ? err : store_put(delivery->store, batch, &new_count);
	batch_deinit(batch);
	if (err) {
		report_failure(delivery, err);
		return false;
	}
	if (delivery->failure)
		diag_note(&delivery->log, "%s takes profiles again", store_name(delivery->store));
	error_destroy(TAKE(delivery->failure));
	delivery->counts.stored += new_count;
	return true;
}

static void report_dropped(struct delivery *delivery, size_t count, struct error *cause)
{
	delivery->counts.dropped += count;
	if (count)
		diag_warn(&delivery->log, "dropped %zu profile%s, %" PRIu64 " in all: %s", count,
			  count == 1 ? "" : "s", delivery->counts.dropped, error_message(cause));
	error_destroy(cause);
}

static void add_profile(struct delivery *delivery, const struct buffer *packed,
			struct store_batch *batch)
{
	struct error *err = packed_profile_add_to_batch(buffer_span(packed), batch);
	report_dropped(delivery, err != NULL, err);
}

static void deliver_queued(struct delivery *delivery, packed_profile_vec *profiles,
			   bool tries_store)
{
	size_t done = 0;
	CLEANUP(batch_deinit) struct store_batch batch = {0};
	for (size_t next = 0; tries_store && next < profiles->len;) {
		add_profile(delivery, &profiles->items[next++], &batch);
		if (next < profiles->len && !batch_is_full(&batch))
			continue;
		tries_store = put(delivery, &batch);
		done = tries_store ? next : done;
	}
	for (; done < profiles->len; done++)
		spool_add(delivery->spool, buffer_span(&profiles->items[done]));
}

// Stores one batch, and says whether another can follow at once. While the store is down, one
// profile is enough to learn whether it still is.
static bool deliver_spooled(struct delivery *delivery)
{
	CLEANUP(batch_deinit) struct store_batch batch = {0};
	bool has_more = true;
	while (has_more && !batch_is_full(&batch) && !(delivery->failure && batch.profiles.len))
		has_more = spool_lend(delivery->spool, &batch, &delivery->log);
	bool is_stored = put(delivery, &batch);
	spool_settle(delivery->spool, is_stored);
	return is_stored && has_more;
}

// Waits until the time has come, and says whether this is the last turn.
static bool take_queue(struct delivery *delivery, int64_t time, packed_profile_vec *parcels_out)
{
	struct timespec until = {time / NANOS_PER_SECOND, time % NANOS_PER_SECOND};
	pthread_mutex_lock(&delivery->lock);
	while (!delivery->is_stopping && clock_monotonic() < time)
		pthread_cond_clockwait(&delivery->must_stop, &delivery->lock, CLOCK_MONOTONIC,
				       &until);
	bool is_last = delivery->is_stopping;
	*parcels_out = delivery->queue;
	delivery->queue = (packed_profile_vec){0};
	delivery->queued_bytes = 0;
	pthread_mutex_unlock(&delivery->lock);
	return is_last;
}

static void *run(void *context)
{
	struct delivery *delivery = context;
	int64_t next_turn = 0;
	for (bool is_last = false; !is_last;) {
		CLEANUP(packed_profile_vec_deinit) packed_profile_vec profiles = {0};
		is_last = take_queue(delivery, next_turn, &profiles);
		next_turn = clock_monotonic() + PAUSE_NANOS;
		// A store that hangs must not hold up the end.
		deliver_queued(delivery, &profiles, !(is_last && delivery->failure));
		bool has_more = !((is_last || profiles.len) && delivery->failure) &&
				deliver_spooled(delivery);
		int64_t deadline = clock_monotonic() + LAST_TURN_NANOS;
		while (is_last && has_more && clock_monotonic() < deadline)
			has_more = deliver_spooled(delivery);
		if (has_more)
			next_turn = 0;

		struct error *cause = NULL;
		size_t lost_count = spool_take_losses(delivery->spool, &cause);
		report_dropped(delivery, lost_count, cause);
	}
	return NULL;
}

// Each store has a folder of its own, so that a profile never reaches another.
static struct error *name_spool(const char *given, const char *store, char **folder_out)
{
	AUTO_FREE char *data = NULL;
	if (!span_of(given).len)
		TRY(error_wrap(store_default_folder(&data), "name a folder with -spool"));
	AUTO_FREE char *real_path = realpath(store, NULL);
	struct span name = span_of(real_path ? real_path : store);
	*folder_out = memory_printf("%s/spool-%016" PRIx64, data ? data : given,
				    hash_bytes(name.data, name.len));
	return NULL;
}

struct error *delivery_start(const struct delivery_settings *settings,
			     struct delivery **delivery_out)
{
	CLEANUP(store_closep) struct store *store = NULL;
	TRY(store_open(&settings->store, STORE_CREATE, &store));
	char *folder = NULL;
	TRY(name_spool(settings->spool_folder, store_name(store), &folder));

	struct delivery *delivery = NEW(struct delivery);
	*delivery = (struct delivery){
		.settings = settings->store,
		.spool = spool_create(folder, settings->spool_bytes),
		.spool_folder = folder,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.must_stop = PTHREAD_COND_INITIALIZER,
		.store = TAKE(store),
		.log.stream = settings->log,
	};
	int failure = pthread_create(&delivery->thread, NULL, run, delivery);
	if (failure) {
		store_close(delivery->store);
		delivery_destroy(delivery);
		return error_errno(failure, "cannot start a thread");
	}
	*delivery_out = delivery;
	return NULL;
}

void delivery_submit(struct delivery *delivery, struct buffer *packed)
{
	if (spool_add_if_room(delivery->spool, buffer_span(packed))) {
		buffer_deinit(packed);
		return;
	}
	pthread_mutex_lock(&delivery->lock);
	bool has_room = !delivery->is_stopping && delivery->queued_bytes < MAX_QUEUED_BYTES;
	if (has_room) {
		delivery->queued_bytes += packed->len;
		vec_push(&delivery->queue, *packed);
		*packed = (struct buffer){0};
	}
	pthread_mutex_unlock(&delivery->lock);
	if (!has_room)
		spool_add(delivery->spool, buffer_span(packed));
	buffer_deinit(packed);
}

struct delivery_counts delivery_stop(struct delivery *delivery)
{
	pthread_mutex_lock(&delivery->lock);
	delivery->is_stopping = true;
	pthread_cond_signal(&delivery->must_stop);
	pthread_mutex_unlock(&delivery->lock);
	pthread_join(delivery->thread, NULL);
	store_close(TAKE(delivery->store));
	delivery->counts.spooled = spool_count(delivery->spool);
	return delivery->counts;
}

void delivery_destroy(struct delivery *delivery)
{
	spool_destroy(delivery->spool);
	free(delivery->spool_folder);
	error_destroy(delivery->failure);
	diag_deinit(&delivery->log);
	free(delivery);
}

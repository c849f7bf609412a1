#include "collect/delivery.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>

#include "collect/spool.h"

// Beyond this the store is too slow, or hangs, and the oldest in the spool make room.
enum { MAX_QUEUED_BYTES = 48 << 20 };

// ClickHouse wants few, large inserts, and SQLite waits for the disk at each.
#define PAUSE_NANOS NANOS_PER_SECOND

// While senders wait. A longer pause costs less CPU time, and holds more in memory.
#define LOCAL_PUSH_PAUSE_NANOS (50 * NANOS_PER_MILLI)

// The SDKs give up on an answer after ten seconds or more.
#define PATIENCE_NANOS (3 * NANOS_PER_SECOND)

// At the end, what is left of a backlog after this time stays in the spool.
#define LAST_TURN_NANOS (2 * NANOS_PER_SECOND)

// All zeros is empty.
struct queue {
	packed_profile_vec collected;
	size_t collected_bytes;
	VEC(struct store_batch) pushed;
};

struct delivery {
	struct spool *spool;
	char *spool_folder;
	int64_t push_pause;
	pthread_t thread;

	pthread_mutex_t lock; // For all up to the counts, but for the queue's batches.
	pthread_mutex_t
		batch_lock; // For those, since adding takes a while. A turn begins under both.
	pthread_cond_t has_work, has_committed;
	struct queue queue;
	// Turns count from 1. What is queued goes with the one after the last that began.
	uint64_t begun_turn, ended_turn, failed_turn;
	bool is_awaited;	// A sender waits for the next turn.
	atomic_bool is_stalled; // A sender has given up on the turn under way.
	bool is_stopping;

	_Atomic uint64_t stored_count, dropped_count;
	atomic_bool is_failing, is_spool_full;

	// These are the thread's own.
	struct destination *destination;
	struct error *failure; // Of the last write.
	struct diag log;
};

static void queue_deinit(struct queue *queue)
{
	packed_profile_vec_deinit(&queue->collected);
	vec_for_each (batch, &queue->pushed)
		batch_deinit(batch);
	vec_deinit(&queue->pushed);
}

// Takes over the outcome of a write, and says whether it was a success.
static bool note_outcome(struct delivery *delivery, struct error *err)
{
	if (err && (!delivery->failure ||
		    strcmp(error_message(delivery->failure), error_message(err)) != 0))
		diag_warn(&delivery->log, "%s; profiles wait in %s", error_message(err),
			  delivery->spool_folder);
	if (!err && delivery->failure)
		diag_note(&delivery->log, "%s takes profiles again",
			  destination_name(delivery->destination));
	error_destroy(delivery->failure);
	delivery->failure = err;
	delivery->is_failing = err != NULL;
	return !err;
}

static void report_dropped(struct delivery *delivery, size_t count, struct error *cause)
{
	uint64_t all = atomic_fetch_add(&delivery->dropped_count, count) + count;
	if (count)
		diag_warn(&delivery->log, "dropped %zu profile%s, %" PRIu64 " in all: %s", count,
			  count == 1 ? "" : "s", all, error_message(cause));
	error_destroy(cause);
}

// Returns how many are stored, from the first on.
static size_t deliver_all(struct delivery *delivery, const packed_profile_vec *profiles)
{
	size_t done = 0;
	for (size_t next = 0; next < profiles->len;) {
		struct error *damage = destination_add(delivery->destination,
						       buffer_span(&profiles->items[next++]));
		report_dropped(delivery, damage != NULL, damage);
		if (next < profiles->len && !destination_is_full(delivery->destination))
			continue;
		struct sending sending;
		if (!note_outcome(delivery, destination_send(delivery->destination, &sending)))
			break;
		delivery->stored_count += sending.new_count;
		done = next;
	}
	return done;
}

static void deliver_pushed(struct delivery *delivery, const struct queue *queue)
{
	bool is_stored = true;
	for (size_t i = 0; is_stored && i < queue->pushed.len; i++) {
		size_t new_count = 0;
		is_stored = note_outcome(delivery,
					 destination_put(delivery->destination,
							 &queue->pushed.items[i], &new_count));
		delivery->stored_count += is_stored ? new_count : 0;
	}
	pthread_mutex_lock(&delivery->lock);
	delivery->ended_turn = delivery->begun_turn;
	delivery->failed_turn = is_stored ? delivery->failed_turn : delivery->ended_turn;
	delivery->is_stalled = false;
	pthread_mutex_unlock(&delivery->lock);
	pthread_cond_broadcast(&delivery->has_committed);
}

static void deliver_collected(struct delivery *delivery, const packed_profile_vec *profiles,
			      bool tries_store)
{
	for (size_t i = tries_store ? deliver_all(delivery, profiles) : 0; i < profiles->len; i++)
		spool_add(delivery->spool, buffer_span(&profiles->items[i]));
}

// Stores one batch, and says whether another can follow at once. While the store is down, one
// profile is enough to learn whether it still is.
static bool deliver_spooled(struct delivery *delivery)
{
	struct spool_progress progress;
	struct error *err =
		spool_deliver(delivery->spool, delivery->destination,
			      delivery->failure ? 1 : SIZE_MAX, &delivery->log, &progress);
	delivery->stored_count += progress.new_count;
	if ((err || progress.sent_count) && !note_outcome(delivery, err))
		return false;
	// Only a write can show that the store is back, so without a backlog the next push tries.
	delivery->is_failing = false;
	return progress.has_more;
}

static void wait_until(struct delivery *delivery, pthread_cond_t *condition, int64_t time)
{
	struct timespec until = {time / NANOS_PER_SECOND, time % NANOS_PER_SECOND};
	pthread_cond_clockwait(condition, &delivery->lock, CLOCK_MONOTONIC, &until);
}

// Waits out the pause after the turn that began at `last_start`. It says whether this is the last.
static bool begin_turn(struct delivery *delivery, int64_t last_start, struct queue *queue_out)
{
	pthread_mutex_lock(&delivery->lock);
	while (!delivery->is_stopping) {
		int64_t time =
			last_start + (delivery->is_awaited ? delivery->push_pause : PAUSE_NANOS);
		if (clock_monotonic() >= time)
			break;
		wait_until(delivery, &delivery->has_work, time);
	}
	bool is_last = delivery->is_stopping;
	delivery->is_awaited = false;
	pthread_mutex_lock(&delivery->batch_lock);
	*queue_out = delivery->queue;
	delivery->queue = (struct queue){0};
	delivery->begun_turn++;
	pthread_mutex_unlock(&delivery->batch_lock);
	pthread_mutex_unlock(&delivery->lock);
	return is_last;
}

static void *run(void *context)
{
	struct delivery *delivery = context;
	int64_t start = -PAUSE_NANOS, spool_time = 0;
	for (bool is_last = false; !is_last;) {
		CLEANUP(queue_deinit) struct queue queue = {0};
		is_last = begin_turn(delivery, start, &queue);
		start = clock_monotonic();
		deliver_pushed(delivery, &queue);
		// A store that hangs must not hold up the end.
		deliver_collected(delivery, &queue.collected, !(is_last && delivery->failure));
		if (start < spool_time && !is_last)
			continue;
		bool has_more = !((is_last || queue.collected.len || queue.pushed.len) &&
				  delivery->failure) &&
				deliver_spooled(delivery);
		int64_t deadline = clock_monotonic() + LAST_TURN_NANOS;
		while (is_last && has_more && clock_monotonic() < deadline)
			has_more = deliver_spooled(delivery);
		start -= has_more ? PAUSE_NANOS : 0;
		spool_time = start + PAUSE_NANOS;

		struct error *cause = NULL;
		size_t lost_count = spool_take_losses(delivery->spool, &cause);
		report_dropped(delivery, lost_count, cause);
	}
	return NULL;
}

struct error *delivery_start(const struct destination_settings *settings, FILE *log,
			     struct delivery **delivery_out)
{
	CLEANUP(destination_closep) struct destination *destination = NULL;
	TRY(destination_open(settings, &destination));
	char *folder = NULL;
	TRY(destination_spool_folder(destination, &folder));

	bool is_local = !span_contains(span_of(destination_name(destination)), "://");
	struct delivery *delivery = NEW(struct delivery);
	*delivery = (struct delivery){
		.spool = spool_create(folder, settings->spool_bytes),
		.spool_folder = folder,
		.push_pause = is_local ? LOCAL_PUSH_PAUSE_NANOS : PAUSE_NANOS / 2,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.batch_lock = PTHREAD_MUTEX_INITIALIZER,
		.has_work = PTHREAD_COND_INITIALIZER,
		.has_committed = PTHREAD_COND_INITIALIZER,
		.destination = TAKE(destination),
		.log.stream = log,
	};
	int failure = pthread_create(&delivery->thread, NULL, run, delivery);
	if (failure) {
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
	bool has_room =
		!delivery->is_stopping && delivery->queue.collected_bytes < MAX_QUEUED_BYTES;
	if (has_room) {
		delivery->queue.collected_bytes += packed->len;
		vec_push(&delivery->queue.collected, *packed);
		*packed = (struct buffer){0};
	}
	pthread_mutex_unlock(&delivery->lock);
	if (!has_room)
		spool_add(delivery->spool, buffer_span(packed));
	buffer_deinit(packed);
}

// Returns the turn that will take it.
static uint64_t enqueue(struct delivery *delivery, const struct labelled_profile *pushed)
{
	pthread_mutex_lock(&delivery->batch_lock);
	struct queue *queue = &delivery->queue;
	if (!queue->pushed.len || batch_is_full(&vec_last(&queue->pushed)))
		vec_push(&queue->pushed, {0});
	batch_add(&vec_last(&queue->pushed), pushed->profile, &pushed->labels, NULL);
	uint64_t turn = delivery->begun_turn + 1;
	pthread_mutex_unlock(&delivery->batch_lock);
	return turn;
}

// Says whether they were stored. If not they may be yet, and the store then knows them when they
// come from the spool.
static bool commit_to_store(struct delivery *delivery, const labelled_profile_vec *profiles)
{
	uint64_t first = enqueue(delivery, &profiles->items[0]), last = first;
	for (size_t i = 1; i < profiles->len; i++)
		last = enqueue(delivery, &profiles->items[i]);

	pthread_mutex_lock(&delivery->lock);
	if (delivery->begun_turn < last && !delivery->is_awaited) {
		delivery->is_awaited = true;
		pthread_cond_signal(&delivery->has_work);
	}
	int64_t deadline = clock_monotonic() + PATIENCE_NANOS;
	while (delivery->ended_turn < last && clock_monotonic() < deadline)
		wait_until(delivery, &delivery->has_committed, deadline);
	delivery->is_stalled |= delivery->ended_turn < last;
	bool is_stored = delivery->ended_turn >= last && delivery->failed_turn < first;
	pthread_mutex_unlock(&delivery->lock);
	return is_stored;
}

static struct error *commit_to_spool(struct delivery *delivery,
				     const labelled_profile_vec *profiles)
{
	CLEANUP(packed_profile_vec_deinit) packed_profile_vec packed = {0};
	vec_for_each (pushed, profiles) {
		struct hash128 id;
		TRY(batch_identify(pushed->profile, &pushed->labels, &id));
		vec_push(&packed, {0});
		packed_profile_pack(pushed->profile, &pushed->labels, id, &vec_last(&packed));
	}
	return spool_keep(delivery->spool, &packed);
}

static bool is_store_up(const struct delivery *delivery)
{
	return !delivery->is_failing && !delivery->is_stalled;
}

struct error *delivery_commit(struct delivery *delivery, const labelled_profile_vec *profiles)
{
	if (profiles->len == 0)
		return NULL;
	bool is_stored = is_store_up(delivery) && commit_to_store(delivery, profiles);
	struct error *err = is_stored ? NULL : commit_to_spool(delivery, profiles);
	delivery->is_spool_full = err != NULL;
	return error_wrap(err, "the store takes no profiles");
}

struct delivery_counts delivery_counts(struct delivery *delivery)
{
	return (struct delivery_counts){
		.stored = delivery->stored_count,
		.spooled = spool_count(delivery->spool),
		.dropped = delivery->dropped_count,
		.is_store_up = is_store_up(delivery),
		.is_spool_full = delivery->is_spool_full,
	};
}

void delivery_stop(struct delivery *delivery)
{
	pthread_mutex_lock(&delivery->lock);
	delivery->is_stopping = true;
	pthread_cond_signal(&delivery->has_work);
	pthread_mutex_unlock(&delivery->lock);
	pthread_join(delivery->thread, NULL);
	destination_close(TAKE(delivery->destination));
}

void delivery_destroy(struct delivery *delivery)
{
	destination_close(delivery->destination);
	spool_destroy(delivery->spool);
	free(delivery->spool_folder);
	error_destroy(delivery->failure);
	diag_deinit(&delivery->log);
	free(delivery);
}

#include "ingest/receiver.h"

#include "base/parallel.h"
#include "ingest/admission.h"
#include "model/pushed.h"

enum {
	MAX_WAITING = 1024, // Fewer than the server's connections, so that the page can be reached.
	MAX_HELD_BYTES = 64 << 20,
	PROFILE_OVERHEAD_BYTES = 16 << 10,
	MAX_PROFILES = 4096, // In one push.
};

#define MAX_WAIT_NANOS (5 * NANOS_PER_SECOND)

struct intake {
	struct receiver *receiver;
	struct push *push;
	struct span sender;
	uint64_t stored_bytes;
	labelled_profile_vec profiles;
	struct arena texts;
	struct error *excess; // Why some series were left out.
};

static void intake_deinit(struct intake *intake)
{
	vec_for_each (taken, &intake->profiles) {
		profile_destroy(taken->profile);
		vec_deinit(&taken->labels);
	}
	vec_deinit(&intake->profiles);
	arena_deinit(&intake->texts);
	error_destroy(intake->excess);
}

void receiver_init(struct receiver *receiver, struct delivery *delivery, size_t max_series)
{
	*receiver = (struct receiver){delivery, series_table_create(max_series),
				      PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
				      .free_readers = MAX(parallel_cores(), 2)};
}

void receiver_deinit(struct receiver *receiver)
{
	series_table_destroy(receiver->series_table);
}

static void keep(struct intake *intake, struct arrival *arrival)
{
	// In a query, the first profile's patterns would cut the stacks of all clients.
	arrival->profile->drop_frames = arrival->profile->keep_frames = 0;
	pushed_mark(arrival->profile);
	struct labelled_profile kept = {TAKE(arrival->profile)};
	vec_for_each (label, &arrival->labels)
		vec_push(&kept.labels, {arena_copy(&intake->texts, label->key),
					arena_copy(&intake->texts, label->value)});
	vec_push(&intake->profiles, kept);
}

static struct error *take_arrival(void *context, struct arrival *arrival)
{
	struct intake *intake = context;
	if (arrival->profile->sample_types.len == 0)
		return NULL;
	if (intake->profiles.len == MAX_PROFILES) {
		intake->push->is_too_large = true;
		return error_new("a push may hold at most %d profiles", MAX_PROFILES);
	}
	admission_settle_labels(arrival, intake->sender);
	TRY(admission_check(intake->push, arrival, &intake->stored_bytes));
	bool is_full;
	struct error *err = series_table_enter(intake->receiver->series_table, arrival,
					       intake->push->now, &is_full);
	if (err && is_full) {
		error_destroy(intake->excess);
		intake->excess = err;
		return NULL;
	}
	if (!err && arrival->profile->sample_types.len)
		keep(intake, arrival);
	return err;
}

static bool has_room(const struct receiver *receiver)
{
	return receiver->free_readers && receiver->held_bytes < MAX_HELD_BYTES;
}

// Each thread that changes the room wakes the next, if there is any for it.
static void pass_on_and_unlock(struct receiver *receiver)
{
	if (has_room(receiver))
		pthread_cond_signal(&receiver->has_room);
	pthread_mutex_unlock(&receiver->lock);
}

static bool begin_reading(struct receiver *receiver)
{
	int64_t deadline = clock_monotonic() + MAX_WAIT_NANOS;
	struct timespec until = {deadline / NANOS_PER_SECOND, deadline % NANOS_PER_SECOND};
	pthread_mutex_lock(&receiver->lock);
	bool may_wait = receiver->waiting_count++ < MAX_WAITING;
	while (!has_room(receiver) && may_wait && clock_monotonic() < deadline)
		pthread_cond_clockwait(&receiver->has_room, &receiver->lock, CLOCK_MONOTONIC,
				       &until);
	receiver->waiting_count--;
	bool may_read = has_room(receiver);
	receiver->free_readers -= may_read;
	pass_on_and_unlock(receiver);
	return may_read;
}

static void end_reading(struct receiver *receiver, uint64_t held_bytes)
{
	pthread_mutex_lock(&receiver->lock);
	receiver->free_readers++;
	receiver->held_bytes += held_bytes;
	pass_on_and_unlock(receiver);
}

static void release(struct receiver *receiver, uint64_t held_bytes)
{
	pthread_mutex_lock(&receiver->lock);
	receiver->held_bytes -= held_bytes;
	pass_on_and_unlock(receiver);
}

struct error *receiver_take(struct receiver *receiver, struct error *(*read)(struct push *push),
			    struct push push, struct span sender, enum verdict *verdict_out)
{
	*verdict_out = VERDICT_BUSY;
	if (!begin_reading(receiver))
		return error_new("pushes come faster than the server stores them");
	CLEANUP(intake_deinit) struct intake intake = {receiver, &push, sender};
	push.take = take_arrival;
	push.context = &intake;
	struct error *err = read(&push);
	uint64_t held_bytes = push.profile_bytes + intake.profiles.len * PROFILE_OVERHEAD_BYTES;
	end_reading(receiver, held_bytes);
	if (err)
		*verdict_out = push.is_too_large ? VERDICT_TOO_LARGE : VERDICT_INVALID;
	else
		err = delivery_commit(receiver->delivery, &intake.profiles);
	release(receiver, held_bytes);
	TRY(err);
	*verdict_out = intake.excess ? VERDICT_TOO_MANY_SERIES : VERDICT_STORED;
	return TAKE(intake.excess);
}

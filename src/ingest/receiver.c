#include "ingest/receiver.h"

#include <errno.h>
#include <unistd.h>

#include "base/parallel.h"
#include "ingest/admission.h"
#include "model/pushed.h"

// Fewer than the server's connections, so that the page can still be reached.
enum { MAX_PUSHES = 1536 };

#define MAX_WAIT_NANOS (5 * NANOS_PER_SECOND)

struct intake {
	struct receiver *receiver;
	struct push *push;
	struct span sender;
	uint64_t stored_bytes;
	packed_profile_vec packed;
	struct error *excess; // Why some series were left out.
};

static void intake_deinit(struct intake *intake)
{
	packed_profile_vec_deinit(&intake->packed);
	error_destroy(intake->excess);
}

void receiver_init(struct receiver *receiver, struct delivery *delivery, size_t max_series)
{
	*receiver = (struct receiver){delivery, roster_create(max_series)};
	sem_init(&receiver->readers, 0, (unsigned)MAX(parallel_cores(), 2));
}

void receiver_deinit(struct receiver *receiver)
{
	roster_destroy(receiver->roster);
	sem_destroy(&receiver->readers);
}

static struct error *take_arrival(void *context, struct arrival *arrival)
{
	struct intake *intake = context;
	struct profile *profile = arrival->profile;
	if (profile->sample_types.len == 0)
		return NULL;
	admission_settle_labels(arrival, intake->sender);
	TRY(admission_check(intake->push, arrival, &intake->stored_bytes));
	bool is_full;
	struct error *err =
		roster_enter(intake->receiver->roster, arrival, intake->push->now, &is_full);
	if (err && is_full) {
		error_destroy(intake->excess);
		intake->excess = err;
		return NULL;
	}
	if (err || profile->sample_types.len == 0)
		return err;

	pushed_mark(profile);
	struct hash128 id;
	TRY(batch_identify(profile, arrival->labels, &id));
	vec_push(&intake->packed, {0});
	packed_profile_pack(profile, arrival->labels, id, &vec_last(&intake->packed));
	return NULL;
}

static bool await_turn(struct receiver *receiver)
{
	int64_t time = clock_monotonic() + MAX_WAIT_NANOS;
	struct timespec until = {time / NANOS_PER_SECOND, time % NANOS_PER_SECOND};
	return TEMP_FAILURE_RETRY(sem_clockwait(&receiver->readers, CLOCK_MONOTONIC, &until)) == 0;
}

static struct error *take(struct intake *intake, struct error *(*read)(struct push *push),
			  enum verdict *verdict_out)
{
	struct receiver *receiver = intake->receiver;
	*verdict_out = VERDICT_BUSY;
	if (receiver->push_count > MAX_PUSHES || !await_turn(receiver))
		return error_new("pushes come faster than the server reads them");
	struct error *err = read(intake->push);
	sem_post(&receiver->readers);
	if (err) {
		*verdict_out = intake->push->is_too_large ? VERDICT_TOO_LARGE : VERDICT_INVALID;
		return err;
	}
	TRY(delivery_commit(receiver->delivery, &intake->packed));
	*verdict_out = intake->excess ? VERDICT_TOO_MANY_SERIES : VERDICT_STORED;
	return TAKE(intake->excess);
}

struct error *receiver_take(struct receiver *receiver, struct error *(*read)(struct push *push),
			    struct push *push, struct span sender, enum verdict *verdict_out)
{
	CLEANUP(intake_deinit) struct intake intake = {receiver, push, sender};
	push->take = take_arrival;
	push->context = &intake;
	receiver->push_count++;
	struct error *err = take(&intake, read, verdict_out);
	receiver->push_count--;
	push->context = NULL;
	return err;
}

#include "pushes.h"

#include <stdio.h>

#include "collect/packed_profile.h"
#include "ingest/admission.h"
#include "ingest/connect.h"
#include "ingest/series_table.h"
#include "ingest/upload.h"
#include "model/pushed.h"
#include "targets.h"

#define NOW (INT64_C(1767268800) * NANOS_PER_SECOND)

struct trial {
	struct push push;
	struct series_table *series_table;
	uint64_t stored_bytes;
};

// Whatever would be acknowledged must also come out of the spool.
static struct error *take(void *context, struct arrival *arrival)
{
	struct trial *trial = context;
	admission_settle_labels(arrival, SPAN("127.0.0.1"));
	TRY(admission_check(&trial->push, arrival, &trial->stored_bytes));
	TRY(series_table_enter(trial->series_table, arrival, NOW, &(bool){0}));
	if (arrival->profile->sample_types.len == 0)
		return NULL;
	pushed_mark(arrival->profile);
	struct hash128 id;
	TRY(batch_identify(arrival->profile, &arrival->labels, &id));
	CLEANUP(buffer_deinit) struct buffer packed = {0};
	packed_profile_pack(arrival->profile, &arrival->labels, id, &packed);
	CLEANUP(batch_deinit) struct store_batch batch = {0};
	struct error *err = packed_profile_add_to_batch(buffer_span(&packed), &batch);
	if (err) {
		fprintf(stderr, "a push would be acknowledged and lost: %s\n", error_message(err));
		abort();
	}
	return NULL;
}

static void run(struct error *(*read)(struct push *push), struct span input)
{
	struct trial trial = {{.now = NOW, .take = take, .max_bytes = 1 << 20},
			      series_table_create(3)};
	struct push *push = &trial.push;
	push->context = &trial;
	struct span line;
	span_cut(input, "\n", &line, &push->body);
	struct span *parameters[] = {
		&push->name,	    &push->format,	     &push->from,
		&push->until,	    &push->sample_rate,	     &push->units,
		&push->aggregation, &push->content_encoding, &push->content_type};
	for (size_t i = 0; i < ARRAY_LEN(parameters); i++)
		if (!span_next_field(&line, '\t', parameters[i]))
			*parameters[i] = SPAN("");
	succeeded(read(push));
	series_table_destroy(trial.series_table);
}

void fuzz_ingest(struct span input)
{
	run(upload_read, input);
}

void fuzz_connect(struct span input)
{
	run(connect_read, input);
}

// collect/standing_recorder.h: a recording that lives on from round to round. No time falls between
// its profiles, and its unwind tables and symbols are read once. One thread at a time.
#pragma once

#include "collect/scrape.h"

struct standing_recorder;

// Returns once it records. The request's pointers must outlive the result.
struct error *standing_recorder_start(const struct scrape_request *request,
				      struct standing_recorder **recorder_out);

// Packs all that was recorded since the last call. If the recording has ended, by the end of its
// process or by `is_last`, the recorder is destroyed and set to NULL.
struct error *standing_recorder_flush(struct standing_recorder **recorder, bool is_last,
				      struct diag *diag, packed_profile_vec *packed);

// collect/retention.h: a thread that prunes a store as time passes.
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "store/settings.h"

struct retention;

// Keeps the profiles of the last `nanos`. The settings' strings are borrowed.
struct error *retention_start(const struct store_settings *store, int64_t nanos, FILE *log,
			      struct retention **retention_out);

// Waits for a pruning that is under way, and destroys it. Stopping NULL does nothing.
void retention_stop(struct retention *retention);

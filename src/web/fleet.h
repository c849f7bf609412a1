// web/fleet.h: what the routes of stacktop serve share, beyond those of -http.
#pragma once

#include <pthread.h>

#include "collect/service.h"
#include "ingest/receiver.h"

// The statuses that a push can get.
#define PUSH_STATUSES 200, 400, 401, 403, 405, 413, 415, 429, 503
enum { PUSH_STATUS_COUNT = ARRAY_LEN(((int[]){PUSH_STATUSES})) };

// The latest push of one client that was refused.
struct refused_push {
	char *sender, *cause;
	int64_t time, logged_time;
};

// Any number of threads may use it at once.
struct fleet {
	struct service *service;
	struct receiver receiver;
	const char *push_token; // NULL if none is required.
	uint64_t max_push_bytes;

	_Atomic uint64_t push_counts[PUSH_STATUS_COUNT];
	_Atomic uint64_t push_bytes, push_nanos;

	pthread_mutex_t lock; // For the next two.
	struct diag log;
	VEC(struct refused_push) refusals;
};

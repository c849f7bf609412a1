// driver/latest.h: keeps the latest of something costly, since a front end asks for it again and
// again.
#pragma once

#include <pthread.h>

#include "base/buffer.h"
#include "base/error.h"

// Start from {.lock = PTHREAD_MUTEX_INITIALIZER, .destroy = ...}. Any thread may use it.
struct latest {
	pthread_mutex_t lock;
	void (*destroy)(void *value);
	struct lease *kept;
	uint64_t made;
};

// Keeps a value alive, even once another has become the latest. Its users only read the value.
struct lease {
	void *value;
	void (*destroy)(void *value);
	char *key;
	_Atomic size_t users;
	uint64_t serial; // Unlike its address or its key, no other value of that latest has it.
};

// If it fails, the value is destroyed, which is NULL unless it was set.
typedef struct error *latest_maker(void *context, void **value_out);

// Calls make() unless the latest value has this key. Other callers wait meanwhile.
struct error *latest_get(struct latest *latest, const char *key, latest_maker *make, void *context,
			 struct lease **lease_out);

// With its length, so that no two lists of parts give the same key.
void latest_add_to_key(struct buffer *key, const char *part);

void latest_deinit(struct latest *latest);

// Takes the value over. The caller is its one user.
struct lease *lease_create(void *value, void (*destroy)(void *value));

// Both take NULL.
struct lease *lease_share(struct lease *lease);
void lease_end(struct lease *lease);

static inline void lease_endp(struct lease **lease)
{
	lease_end(*lease);
}

// collect/pusher.h: sends packed profiles to `stacktop serve`, several in a request.
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "store/settings.h"

enum refusal {
	REFUSAL_NONE,	  // Any failure was not about these profiles.
	REFUSAL_FOR_NOW,  // They are beyond a limit, and others may not be.
	REFUSAL_FOR_GOOD, // They are bad or too large.
};

// All zeros is empty.
struct pusher {
	char *url, *name; // The name holds no secret.
	char *authorization;
	struct http_settings http;
	int64_t timeout_seconds;
	struct buffer body;
	size_t count, unpacked_bytes; // Of the profiles in the body.
};

// Whether a value of -store names a server to push to.
bool pusher_is_wanted(const char *location);

// `token` may be NULL. It asks nothing of the server yet.
struct error *pusher_init(struct pusher *pusher, const struct store_settings *settings,
			  const char *token);
void pusher_deinit(struct pusher *pusher);

struct error *pusher_add(struct pusher *pusher, struct span packed);
bool pusher_is_full(const struct pusher *pusher);
void pusher_clear(struct pusher *pusher);

struct error *pusher_send(struct pusher *pusher, enum refusal *refusal_out);

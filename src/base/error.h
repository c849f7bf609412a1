// base/error.h: why a call failed. A call that can fail returns `struct error *`, NULL on success.
// Whoever receives an error owns it, and passes it on or destroys it.
#pragma once

#include "base/macros.h"

struct error;

#define MAKES_ERROR __attribute__((returns_nonnull, warn_unused_result))

MAKES_ERROR PRINTF(1, 2) struct error *error_new(const char *format, ...);

// Reads "TEXT: No such file or directory".
MAKES_ERROR PRINTF(2, 3) struct error *error_errno(int number, const char *format, ...);

// Puts "TEXT: " before the message. Takes `err` over, and passes NULL through.
MUST_USE PRINTF(2, 3) struct error *error_wrap(struct error *err, const char *format, ...);

// Borrowed from the error.
const char *error_message(const struct error *err);

// Destroying NULL does nothing.
void error_destroy(struct error *err);

static inline void error_destroyp(struct error **err)
{
	error_destroy(*err);
}

// As memory_suffices(), for a task that can fail. Running out of memory is then one more error.
struct error *memory_try(struct error *(*task)(void *context), void *context);

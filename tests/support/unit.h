// tests/unit/unit.h: cmocka, with what it needs first, and assertions on our own types.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/span.h"

#define TEST(name) static void name(UNUSED void **state)

#define assert_span(text, expected)                                                                \
	do {                                                                                       \
		AUTO_FREE char *copy_ = span_to_string(text);                                      \
		assert_string_equal(copy_, expected);                                              \
	} while (0)

#define assert_succeeds(call)                                                                      \
	do {                                                                                       \
		CLEANUP(error_destroyp) struct error *error_ = (call);                             \
		assert_string_equal(error_ ? error_message(error_) : "", "");                      \
	} while (0)

#define assert_fails_with(call, words)                                                             \
	do {                                                                                       \
		CLEANUP(error_destroyp) struct error *error_ = (call);                             \
		const char *message_ = error_ ? error_message(error_) : "(no error)";              \
		if (!strstr(message_, words))                                                      \
			fail_msg("\"%s\" lacks \"%s\"", message_, words);                          \
	} while (0)

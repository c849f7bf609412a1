// codec/regex.h: Go's regular expressions, matched in linear time by RE2.
#pragma once

#include "base/error.h"
#include "base/span.h"

// Any number of threads may match with one.
struct regex;

// The error says what is wrong; the caller adds whose pattern it is.
struct error *regex_compile(struct span pattern, struct regex **regex_out);

// A regex that matches exactly this text, and nothing longer.
struct regex *regex_compile_literal(struct span text);

// Destroying NULL does nothing.
void regex_destroy(struct regex *regex);

static inline void regex_destroyp(struct regex **regex)
{
	regex_destroy(*regex);
}

// Whether the pattern matches somewhere in the text.
bool regex_search(const struct regex *regex, struct span text);

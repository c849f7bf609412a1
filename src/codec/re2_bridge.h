// codec/re2_bridge.h: RE2 for C. Only codec/regex.c uses it.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

struct regex;

struct re2_bridge_text {
	const char *data;
	size_t len;
};

// Returns NULL when memory runs out.
struct regex *re2_bridge_create(struct re2_bridge_text pattern);
void re2_bridge_destroy(struct regex *regex);

// NULL if the pattern is valid.
const char *re2_bridge_complaint(const struct regex *regex);

bool re2_bridge_match(const struct regex *regex, struct re2_bridge_text text);

#ifdef __cplusplus
}
#endif

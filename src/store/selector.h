// store/selector.h: which stored profiles are meant: TYPE{KEY="V",KEY=~"RE"}@FROM..UNTIL, or
// @latest.
#pragma once

#include "base/arena.h"
#include "base/vec.h"
#include "codec/regex.h"
#include "codec/times.h"

// What a source's name has before its selector.
#define SELECTOR_PREFIX "store:"

// The label that tells apart profiles of the same sample types, such as Go's block and mutex.
#define KIND_LABEL "profile"

// A label of a whole stored profile. A key that a profile lacks has the empty value.
struct store_label {
	struct span key, value;
};

// Sorted by key, with no key twice and no empty value. The texts are borrowed.
typedef VEC(struct store_label) store_labels;

// Replaces any label of this key. An empty value removes it.
void store_labels_set(store_labels *labels, struct span key, struct span value);
struct span store_labels_get(const store_labels *labels, struct span key);

// As {KEY="V",KEY="V"}, which is also how a store keeps them.
void store_labels_print(const store_labels *labels, struct buffer *out);
struct error *store_labels_parse(struct span text, struct arena *texts, store_labels *labels);

enum label_test { TEST_EQUAL, TEST_UNEQUAL, TEST_MATCHES, TEST_MISMATCHES };

// Such as "!=".
const char *selector_operator(enum label_test test);

struct label_matcher {
	struct span key, value;
	enum label_test test;
	struct regex *regex; // For the last two tests, which go by the whole value.
};

// What follows the @. Without one, a snapshot means the latest, and any other type all time.
enum selector_when { WHEN_UNSAID, WHEN_RANGE, WHEN_LATEST };

// Start from {.type = TYPE, .range = ALL_TIME}, or parse one. It owns what was parsed or added.
struct selector {
	struct span type;
	VEC(struct label_matcher) matchers;
	enum selector_when when;
	struct time_range range; // All time, unless one is given.
	struct arena texts;
};

void selector_deinit(struct selector *selector);

// Fills an all-zero selector, which needs selector_deinit() even after an error.
// The text may start with SELECTOR_PREFIX. `now` is the time that the word stands for.
struct error *selector_parse(struct span text, int64_t now, struct selector *selector);

// Replaces its time by what would follow the @.
struct error *selector_parse_when(struct span text, int64_t now, struct selector *selector);

// Without the prefix. Any bytes in it read back the same.
void selector_print(const struct selector *selector, struct buffer *out);

// A type, key or value as a selector takes it: in quotes, unless it is plain.
void selector_print_name(struct span name, struct buffer *out);

bool selector_matches(const struct selector *selector, const store_labels *labels);
bool selector_names_label(const struct selector *selector, struct span key);
bool selector_wants_latest(const struct selector *selector);

// Borrows the type. Each type comes from its own kind of profile, so tests of the kind go.
void selector_change_type(struct selector *selector, struct span type);

// model/labels.h: the label sets of a profile.
#pragma once

#include "model/profile.h"

// The text label that marks the samples of a -diff_base.
#define BASE_LABEL_KEY "pprof::base"
#define BASE_LABEL_TEXT "true"

// For -compare alone: the number, from 0, of the source on its side that a sample came from.
#define RUN_LABEL_KEY "stacktop::run"

// A pasted `top` table has no stacks. Each row is two samples of one frame with this label: one
// holds its flat value, and the other its cum less its flat, which is no part of the total.
// What the rows leave of the total is a sample without frames.
#define TABLE_LABEL_KEY "stacktop::table"
#define TABLE_LABEL_FLAT "flat"
#define TABLE_LABEL_CUM "cum"
// The samples of a table that lacks rows also have this label. Its text stands for the set of rows.
#define CUT_TABLE_LABEL_KEY TABLE_LABEL_KEY "::cut"

// A waiter's sample names what it waits on and, if that is known, the thread that holds it. The
// number is the holder's `tid` label. Where a format has no ids, the name is its `thread` label.
#define LOCK_LABEL_KEY "lock"
#define HOLDER_LABEL_KEY "holder"
#define HOLDER_TID_LABEL_KEY "holder_tid"
// In a recording, the number is the key of the holder's stack: see model/holder_stacks.h.
#define HOLDER_STACK_LABEL_KEY "stacktop::holder_stack"

typedef VEC(struct label) label_vec;

// Borrowed from the profile until it gains a label set.
struct label_list {
	const struct label *items;
	size_t len;
};

static inline struct label_list labels_of(const struct profile *profile, uint32_t label_set)
{
	struct label_set set = profile->label_sets.items[label_set];
	return (struct label_list){set.count ? profile->labels.items + set.first : NULL, set.count};
}

// Returns the set of these labels, making it if need be. It sorts `labels`, which must not point
// into the profile. The values of one key keep their order.
uint32_t labels_intern(struct profile *profile, struct label *labels, size_t count);

// Starts loading what labels_intern() will look at, if the labels are in order already.
void labels_prefetch(const struct profile *profile, struct label_list labels);

// Takes the labels of one key and kind off the front of `rest`.
bool labels_next_group(struct label_list *rest, struct label_list *group_out);

// The first text label or the first number with this key, or NULL.
const struct label *labels_find_text(struct label_list labels, str_id key);
const struct label *labels_find_number(struct label_list labels, str_id key);

enum label_mark { MARK_BASE = 1, MARK_TABLE = 2, MARK_CUM_ONLY = 4 };

// For each label set, the marks that the labels above give it. The caller frees the result.
uint8_t *labels_find_marks(const struct profile *profile);

// Whether any label set has the mark.
bool labels_have_mark(const struct profile *profile, enum label_mark mark);

// Gives every sample the label, in place of any of the same key and kind.
void labels_set_on_all(struct profile *profile, struct label label);

// Removes from every sample the labels for which keep() is false.
void labels_retain(struct profile *profile, bool (*keep)(void *context, const struct label *label),
		   void *context);

// For each label set, whether a sample has it. The caller frees the result.
bool *labels_sets_in_use(const struct profile *profile);

struct unit_clash {
	str_id key, ignored_unit;
};

// The unit of each numeric key: the first that a sample gives it, else one guessed from the key.
struct label_units {
	struct number_map unit_by_key;
	VEC(struct unit_clash) clashes;
};

// It may intern a string.
void label_units_init(struct label_units *units, struct profile *profile);
void label_units_deinit(struct label_units *units);

static inline str_id label_units_get(const struct label_units *units, str_id key)
{
	str_id unit = number_map_get(&units->unit_by_key, key);
	return unit == NO_INDEX ? key : unit;
}

// model/profile.h: the one model of stacks, as flat arrays that refer to each other by index.
//
// It holds all that profile.proto does, in input order. Readers fill it, directly or through
// model/builder.h. Once it is loaded, merged and symbolized it is frozen: filters work on a view.
#pragma once

#include "base/invariant.h"
#include "model/strtab.h"

struct value_type {
	str_id type, unit;
};

// A range of addresses that one file was loaded at.
struct mapping {
	uint64_t id; // Ids only name things in files and in -raw. They are not 0.
	uint64_t start, limit, offset;
	str_id file, build_id;
	bool has_functions, has_filenames, has_line_numbers, has_inline_frames;

	// These help to find symbols, and are never written out.
	str_id local_path;	   // Where the file can be opened, if not at `file`.
	str_id origin;		   // The URL that the profile came from, if any.
	uint64_t origin_start;	   // `start` in that server, which a merge may have moved.
	int64_t origin_nanos_left; // What the fetch left of its time limit, for asking for symbols.
};

struct function {
	uint64_t id;
	str_id name, system_name, file;
	bool is_printed; // Its system name is as a debugger or perf printed it. No file holds this.
	int64_t start_line;
};

struct line {
	uint32_t function;
	int64_t number, column;
};

// A program counter and its source lines: the innermost inlined call first, the real function last.
struct location {
	uint64_t id, address;
	uint32_t mapping; // Or NO_INDEX.
	uint32_t first_line, line_count;
	bool is_folded;
};

// A text label has a text other than 0. Any other label is a number, with an optional unit.
struct label {
	str_id key, text, unit;
	int64_t number;
};

// Samples with equal labels share a set. Text labels come first, then numbers, each sorted by key.
struct label_set {
	uint32_t first, count;
};

struct sample {
	size_t first_frame; // Samples may share frames.
	uint32_t depth;
	uint32_t label_set; // Set 0 is empty.
};

// A stretch of time that a thread spent in a sample's stack.
struct interval {
	int64_t start, duration; // In nanoseconds along the time axis. The duration is above 0.
	// Above 0. A sample's values are shared among its intervals in proportion to this. It is
	// the time really spent there, which need not fill the stretch, or else a count of events.
	int64_t weight;
	uint32_t sample;
};

typedef VEC(struct interval) interval_vec;

// All zeros means that the profile has no times. See model/times.h.
struct time_axis {
	int64_t origin;	     // Offset 0 in nanoseconds since 1970, or 0 if that is not known.
	int64_t from, until; // Every interval lies between these.
	int64_t resolution;  // How far off a time may be. Above 0.
	bool counts_events;  // The weights are not times.
};

// See model/holder_stacks.h.
struct holder_stack {
	int64_t key;
	size_t first_frame;
	uint32_t depth;
};

struct profile {
	struct strtab *strings;
	bool owns_strings;
	bool is_frozen;		      // Only views of it may change.
	const struct profile *parent; // Of a view.

	VEC(struct value_type) sample_types;
	VEC(struct sample) samples;
	i64_vec values;	  // For each sample, one per sample type.
	index_vec frames; // Stacks as runs of location indexes, the leaf first.
	VEC(struct mapping) mappings;
	VEC(struct location) locations;
	VEC(struct line) lines;
	VEC(struct function) functions;
	VEC(struct label) labels;
	VEC(struct label_set) label_sets;
	struct hash_index label_set_index;
	VEC(struct holder_stack) holder_stacks;
	index_vec holder_frames;

	struct time_axis axis;
	interval_vec intervals; // In any order.
	bool ignores_times;	// Set before it is read, if nothing will ask for them.

	index_vec comments; // Of str_id.
	str_id default_sample_type, doc_url, drop_frames, keep_frames;
	int64_t time_nanos, duration_nanos;
	struct value_type period_type;
	int64_t period;

	// These are never written out.
	str_id source_name;		    // For messages.
	str_id base_name;		    // That of a -base or -diff_base, or 0.
	uint32_t run_count, base_run_count; // Of the sources, if they have RUN_LABEL_KEY; else 0.
	// For a store's query: what was made of which time, as in "average of 12 snapshots ...".
	str_id coverage, base_coverage;
	int64_t rate_nanos;	// If not 0, a diff compares the values per this much time.
	str_id warnings;	// Those of loading it and, in a view, of filtering it; a line each.
	bool lacks_idle_labels; // It is a new recording, whose frames had no names yet.
	// Those three without URL paths and quoted input, for a file that is made to be passed on.
	struct {
		str_id source_name, base_name, warnings;
	} shareable;
	bool is_period_unknown; // Its format cannot say how it was sampled.
	bool lacks_counts;  // Its values, such as rates or averages, do not tell the samples taken.
	bool is_normalized; // So its counts are no longer those of the samples taken.
};

// The caller owns the result. Destroying NULL does nothing.
struct profile *profile_create(void);
void profile_destroy(struct profile *profile);

static inline void profile_destroyp(struct profile **profile)
{
	profile_destroy(*profile);
}

// An empty profile that interns into a table of the caller's, which must outlive it.
struct profile *profile_create_sharing(struct strtab *strings);

// A view is a profile that borrows every array from `parent`, which must outlive it unchanged.
// Call vec_own() on an array before changing its items; adding and shortening need nothing.
// Any number of threads may make views of one parent.
struct profile *profile_create_view(const struct profile *parent);

// A copy that shares nothing, and has the same indexes.
struct profile *profile_clone(const struct profile *original);

static inline struct span profile_text(const struct profile *profile, str_id id)
{
	return strtab_text(profile->strings, id);
}

// For messages and paths: it ends at the first NUL.
static inline const char *profile_string(const struct profile *profile, str_id id)
{
	return strtab_text(profile->strings, id).data;
}

static inline str_id profile_intern(struct profile *profile, struct span text)
{
	assert(!profile->is_frozen);
	return strtab_intern(profile->strings, text);
}

static inline uint32_t *profile_stack(const struct profile *profile, const struct sample *sample)
{
	return sample->depth ? profile->frames.items + sample->first_frame : NULL;
}

enum { SAMPLES_AHEAD = 8 }; // How far ahead a pass over the samples loads them.

// Starts loading a sample's frames, or most of them, if there is such a sample.
static inline void profile_prefetch_stack(const struct profile *profile, size_t sample)
{
	size_t first =
		sample < profile->samples.len ? profile->samples.items[sample].first_frame : 0;
#pragma GCC unroll 4
	for (size_t line = 0; line < 4; line++)
		prefetch_at(profile->frames.items,
			    first * sizeof(uint32_t) + line * CACHE_LINE_BYTES);
}

static inline int64_t *profile_values(const struct profile *profile, size_t sample)
{
	return profile->values.items + sample * profile->sample_types.len;
}

// For a pass that does much for each sample, where the processor fails to load the next ones ahead.
static inline void profile_prefetch_beyond(const struct profile *profile, size_t sample)
{
	profile_prefetch_stack(profile, sample + 2 * SAMPLES_AHEAD);
	prefetch_at(&profile->samples.items[sample], 12 * CACHE_LINE_BYTES);
	prefetch_at(profile_values(profile, sample), 8 * CACHE_LINE_BYTES);
}

static inline struct line *profile_lines(const struct profile *profile,
					 const struct location *location)
{
	return location->line_count ? profile->lines.items + location->first_line : NULL;
}

struct value_type profile_value_type(struct profile *profile, const char *type, const char *unit);

// Sample types come before the first sample.
void profile_add_sample_type(struct profile *profile, const char *type, const char *unit);

// These append without looking for an equal item, and return the new index.
// An id of 0 becomes the index plus one.
uint32_t profile_add_mapping(struct profile *profile, struct mapping mapping);
uint32_t profile_add_function(struct profile *profile, struct function function);
uint32_t profile_add_location(struct profile *profile, struct location location,
			      const struct line *lines, size_t line_count);
uint32_t profile_add_sample(struct profile *profile, const uint32_t *stack, size_t depth,
			    uint32_t label_set, const int64_t *values);

// Gives a profile without mappings a blank one, which all its locations are in.
void profile_ensure_mapping(struct profile *profile);

// Gives a location new lines, which must not point into the profile.
void profile_set_lines(struct profile *profile, uint32_t location, const struct line *lines,
		       size_t line_count);

// Removes the samples for which keep() is false. It may shorten the sample or change its labels.
void profile_retain_samples(struct profile *profile,
			    bool (*keep)(void *context, struct sample *sample, size_t index),
			    void *context);

//	heap_v2/524288
//	  t*: 91: 1096814 [0: 0]
//	@ 0x7f462d8a2630 0x55d5a7b4b176
//	  t*: 31: 126977 [0: 0]
//	  t0: 31: 126977 [0: 0]
//	MAPPED_LIBRARIES:
//
// The numbers are sampled objects and bytes in use, then in brackets all that were ever allocated.
// "t*" sums the threads; the first such line sums the whole profile.
#include "format/legacy/jemalloc.h"

#include "base/path.h"
#include "format/legacy/address_stacks.h"
#include "format/legacy/memory_map.h"
#include "format/legacy/values.h"
#include "format/text/skipped_lines.h"

enum { SURVEY_BYTES = 128 * 1024 };
enum { ALLOC_OBJECTS, ALLOC_SPACE, INUSE_OBJECTS, INUSE_SPACE, VALUE_COUNT };

// The entry points of a jemalloc that is linked in. What they call is dropped along with them.
#define ALLOCATOR_FRAMES                                                                           \
	"(_rjem_)?(je_)?((m|c|re|v|pv|aligned_)alloc|(posix_)?memalign|[mrx]allocx|malloc_default" \
	"|prof_(backtrace|tctx_create|alloc_prep).*)|operator new(\\[\\])?|(fallback_?n|fallbackN|n)ewImpl"

struct heap {
	struct lines lines;
	struct address_stacks stacks;
	struct skipped_lines skipped;
	int64_t rate;
	bool has_allocations;
};

static void heap_deinit(struct heap *heap)
{
	address_stacks_deinit(&heap->stacks);
}

static bool is_heading(struct span line)
{
	return span_strip_prefix(&line, "heap_v2/") && token_take_digits(&line).len && !line.len;
}

static bool recognizes_jemalloc(struct span input)
{
	return lines_seek(&(struct lines){span_head(input, SURVEY_BYTES)}, is_heading);
}

// "t*: OBJECTS: BYTES [OBJECTS: BYTES]"
static bool split_counts(struct span line, struct span numbers_out[VALUE_COUNT])
{
	static const char *const before[] = {"t*:", ":", "[", ":"};
	for (size_t i = 0; i < VALUE_COUNT; i++) {
		struct span *number = &numbers_out[(i + INUSE_OBJECTS) % VALUE_COUNT];
		if (!token_take(&line, before[i]) || !(*number = token_take_digits(&line)).len)
			return false;
	}
	return token_take(&line, "]");
}

static bool is_one_thread(struct span line)
{
	return span_strip_prefix(&line, "t") && token_take_digits(&line).len &&
	       span_starts_with(line, ":");
}

static struct error *read_heading(struct heap *heap, struct profile *profile)
{
	lines_seek(&heap->lines, is_heading);
	TRY(value_parse(span_skip(heap->lines.line, strlen("heap_v2/")), &heap->rate));
	struct span totals[VALUE_COUNT];
	do {
		if (!lines_next(&heap->lines))
			return error_new("the text is cut off before its totals");
	} while (!split_counts(heap->lines.line, totals));

	heap->has_allocations = !span_is(totals[ALLOC_OBJECTS], "0");
	if (heap->has_allocations) {
		profile_add_sample_type(profile, "alloc_objects", "count");
		profile_add_sample_type(profile, "alloc_space", "bytes");
	}
	profile_add_sample_type(profile, "inuse_objects", "count");
	profile_add_sample_type(profile, "inuse_space", "bytes");
	profile->period = heap->rate;
	profile->period_type = profile_value_type(profile, "space", "bytes");
	profile->drop_frames = profile_intern(profile, SPAN(ALLOCATOR_FRAMES));
	return NULL;
}

static struct error *add_sample(struct heap *heap, const struct span *numbers)
{
	int64_t values[VALUE_COUNT];
	for (size_t i = 0; i < VALUE_COUNT; i++)
		TRY(value_parse(numbers[i], &values[i]));
	TRY(value_unsample_heap(&values[ALLOC_OBJECTS], &values[ALLOC_SPACE], heap->rate));
	TRY(value_unsample_heap(&values[INUSE_OBJECTS], &values[INUSE_SPACE], heap->rate));
	address_stacks_add_sample(&heap->stacks, 0,
				  values + (heap->has_allocations ? ALLOC_OBJECTS : INUSE_OBJECTS));
	return NULL;
}

static struct error *read_stacks(struct heap *heap)
{
	struct span open_stack = {0}; // The "@" line that waits for its counts.
	while (lines_next(&heap->lines) && !memory_map_is_heading(heap->lines.line)) {
		struct span line = span_trim(heap->lines.line), numbers[VALUE_COUNT];
		if (span_starts_with(line, "@")) {
			if (open_stack.len)
				skipped_lines_skip(&heap->skipped, open_stack);
			open_stack = line;
		} else if (open_stack.len && split_counts(line, numbers)) {
			TRY(address_stacks_push_text(&heap->stacks, open_stack));
			TRY(add_sample(heap, numbers));
			open_stack.len = 0;
		} else if (line.len && !is_one_thread(line) && !lines_at_open_end(&heap->lines)) {
			skipped_lines_skip(&heap->skipped, line);
		}
	}
	heap->skipped.is_cut_off = open_stack.len > 0;
	return NULL;
}

static bool is_in_jemalloc(const struct profile *profile, uint32_t location)
{
	uint32_t mapping = profile->locations.items[location].mapping;
	return mapping != NO_INDEX &&
	       span_starts_with(
		       path_base(profile_text(profile, profile->mappings.items[mapping].file)),
		       "libjemalloc");
}

// The shared library is mostly stripped, so its frames cannot be dropped by their names.
static void drop_library_frames(struct profile *profile)
{
	vec_for_each (sample, &profile->samples) {
		while (sample->depth > 1 &&
		       is_in_jemalloc(profile, *profile_stack(profile, sample))) {
			sample->first_frame++;
			sample->depth--;
		}
	}
}

static struct error *read_jemalloc(struct span input, struct profile *profile, struct diag *diag)
{
	CLEANUP(heap_deinit) struct heap heap = {{input}, {profile, RETURNS_ALL_BUT_LEAF}};
	TRY(lines_blame(&heap.lines, read_heading(&heap, profile)));
	TRY(lines_blame(&heap.lines, read_stacks(&heap)));
	skipped_lines_report(&heap.skipped, diag);
	if (!memory_map_is_heading(heap.lines.line))
		diag_warn(diag,
			  "the profile is incomplete: it ends before MAPPED_LIBRARIES, so stacks "
			  "may be missing, and addresses cannot be traced to files");
	memory_map_read_section(&heap.lines, profile);
	drop_library_frames(profile);
	return NULL;
}

const struct reader jemalloc_reader = {
	.name = "a jemalloc heap profile",
	.recognizes = recognizes_jemalloc,
	.read = read_jemalloc,
	.heading = {{"heap_v2/"}, is_heading},
};

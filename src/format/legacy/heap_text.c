// The heap and growth profiles of gperftools, and Go's heap profile with debug=1:
//
//	heap profile: 3: 4096 [7: 9216] @ heap_v2/524288
//	1: 1024 [2: 2048] @ 0x401a2b 0x401c00
//
// The numbers are objects and bytes in use, then in brackets all that were ever allocated.
#include "format/legacy/drop_lists.h"
#include "format/legacy/legacy.h"
#include "format/legacy/sample_lines.h"
#include "format/legacy/values.h"

struct usage {
	int64_t objects, bytes;
};

struct heap {
	bool is_sampled, has_allocations;
	int64_t period;
	int64_t missing_objects; // Counted by the first line, and by no sample so far.
};

static struct error *parse_usage(struct span text, struct usage *usage_out)
{
	struct span objects, bytes;
	span_cut(text, ":", &objects, &bytes);
	TRY(value_parse(span_trim(objects), &usage_out->objects));
	return value_parse(span_trim(bytes), &usage_out->bytes);
}

static struct error *parse_usages(struct span text, struct usage *in_use_out,
				  struct usage *allocated_out)
{
	struct span in_use, allocated;
	if (!span_cut(span_trim(text), "[", &in_use, &allocated) ||
	    !span_strip_suffix(&allocated, "]"))
		return error_new("expected \"OBJECTS: BYTES [OBJECTS: BYTES]\" before the @");
	TRY(parse_usage(in_use, in_use_out));
	return parse_usage(allocated, allocated_out);
}

static struct error *parse_kind(struct span text, struct heap *heap)
{
	struct span word = SPAN(""), kind, rate;
	span_next_word(&text, &word);
	span_cut(word, "/", &kind, &rate);
	heap->period = 1;
	if (span_starts_with(kind, "growth") || span_starts_with(kind, "fragmentation")) {
		heap->has_allocations = false;
		return NULL;
	}
	if (span_is(kind, "heapprofile"))
		return NULL;
	if (!span_is(kind, "heap") && !span_is(kind, "heap_v2") && !span_is(kind, "heapz_v2"))
		return error_new("unknown kind of heap profile after the @");
	heap->is_sampled = true;
	heap->period = 0;
	if (rate.len)
		TRY(value_parse(rate, &heap->period));
	if (span_is(kind, "heap"))
		heap->period /= 2; // The first version states twice the mean.
	return NULL;
}

static bool split_heading(struct span line, struct span *totals_out, struct span *kind_out)
{
	return span_strip_prefix(&line, "heap profile:") &&
	       span_cut(line, "@", totals_out, kind_out) && span_contains(*totals_out, "[");
}

static bool is_heading(struct span line)
{
	struct span totals, kind;
	return split_heading(line, &totals, &kind);
}

static struct error *parse_header(struct span totals, struct span kind, struct heap *heap)
{
	struct usage in_use = {0}, allocated = {0};
	TRY(parse_usages(totals, &in_use, &allocated));
	// Writers that do not count allocations put zeros in the brackets, or the same numbers.
	heap->has_allocations = (allocated.objects && allocated.objects != in_use.objects) ||
				(allocated.bytes && allocated.bytes != in_use.bytes);
	TRY(parse_kind(kind, heap));
	heap->missing_objects = MAX(heap->has_allocations ? allocated.objects : in_use.objects, 0);
	return NULL;
}

static struct error *set_values(const struct heap *heap, struct usage usage, int64_t *values,
				struct sample_numbers *sample)
{
	if (usage.objects == 0)
		return usage.bytes ? error_new("there are bytes but no objects") : NULL;
	sample->object_size = usage.bytes;
	if (usage.objects == -1)
		TRY(value_multiply(&sample->object_size, -1));
	else
		sample->object_size /= usage.objects;
	values[0] = usage.objects;
	values[1] = usage.bytes;
	return heap->is_sampled ? value_unsample_heap(&values[0], &values[1], heap->period) : NULL;
}

static struct error *parse_sample(void *context, struct span numbers,
				  struct sample_numbers *sample_out)
{
	struct heap *heap = context;
	struct usage in_use = {0}, allocated = {0};
	TRY(parse_usages(numbers, &in_use, &allocated));
	uint64_t objects = magnitude(heap->has_allocations ? allocated.objects : in_use.objects);
	heap->missing_objects -= (int64_t)MIN((uint64_t)heap->missing_objects, objects);
	sample_out->has_object_size = true;
	if (!heap->has_allocations)
		return set_values(heap, in_use, sample_out->values, sample_out);
	TRY(set_values(heap, allocated, sample_out->values, sample_out));
	return set_values(heap, in_use, sample_out->values + 2, sample_out);
}

static struct error *read_heap_text(struct span input, struct profile *profile, struct diag *diag)
{
	struct lines lines = {input};
	struct span totals = {0}, kind = {0};
	struct heap heap = {0};
	lines_seek(&lines, is_heading);
	split_heading(lines.line, &totals, &kind);
	TRY(lines_blame(&lines, parse_header(totals, kind, &heap)));

	profile->period = heap.period;
	profile->period_type = profile_value_type(profile, "space", "bytes");
	if (heap.has_allocations) {
		profile_add_sample_type(profile, "alloc_objects", "count");
		profile_add_sample_type(profile, "alloc_space", "bytes");
	}
	profile_add_sample_type(profile, heap.has_allocations ? "inuse_objects" : "objects",
				"count");
	profile_add_sample_type(profile, heap.has_allocations ? "inuse_space" : "space", "bytes");
	drop_list_apply(profile, DROP_ALLOCATORS);
	struct sample_format format = {is_heading, parse_sample, NULL, &heap.missing_objects,
				       &heap};
	return sample_lines_read(&lines, &format, profile, diag);
}

const struct reader heap_text_reader = {
	.name = "a heap profile",
	.read = read_heap_text,
	.heading = {{"heap profile:"}, is_heading},
};

#include "store/assemble.h"

#include "model/units.h"
#include "store/parts.h"
#include "store/sums.h"
#include "transform/merge/merge.h"

// References to fetch, numbered by first use. All zeros is empty.
struct wanted {
	u64_vec references;
	struct number_map numbers;
	size_t found_count;
};

struct assembly {
	struct store *store;
	const struct assemble_request *request;
	const struct selection *selection;
	struct profile *profile;
	struct builder builder;

	sum_vec sums;
	struct wanted headers, stacks, frames, label_sets;
	struct span *header_bytes, *label_bytes; // By number.
	struct sample *stack_places;		 // By number, without labels.
	struct arena bytes;

	// Each mapping lies where the oldest profile had it, and joins the profile on first use.
	VEC(struct mapping) mappings;
	struct number_map mapping_numbers, mapping_places; // By key.
	struct stored_frame frame;
};

static void wanted_deinit(struct wanted *wanted)
{
	vec_deinit(&wanted->references);
	number_map_deinit(&wanted->numbers);
}

static void assembly_deinit(struct assembly *all)
{
	builder_deinit(&all->builder);
	vec_deinit(&all->sums);
	wanted_deinit(&all->headers);
	wanted_deinit(&all->stacks);
	wanted_deinit(&all->frames);
	wanted_deinit(&all->label_sets);
	free(all->header_bytes);
	free(all->label_bytes);
	free(all->stack_places);
	arena_deinit(&all->bytes);
	vec_deinit(&all->mappings);
	number_map_deinit(&all->mapping_numbers);
	number_map_deinit(&all->mapping_places);
	vec_deinit(&all->frame.lines);
}

static uint32_t want(struct wanted *wanted, uint64_t reference)
{
	uint32_t next = (uint32_t)wanted->references.len;
	uint32_t number = number_map_intern(&wanted->numbers, reference, next);
	if (number == next)
		vec_push(&wanted->references, reference);
	return number;
}

// Rows come in the order of the sorted references, so a missing one shows at the next.
static struct error *note_found(struct wanted *wanted, uint64_t reference, uint32_t *number_out)
{
	if (wanted->found_count == wanted->references.len ||
	    wanted->references.items[wanted->found_count++] != reference)
		return backend_damaged("a stack or a frame is missing");
	*number_out = number_map_get(&wanted->numbers, reference);
	return NULL;
}

static struct error *fetch(struct assembly *all, struct wanted *wanted, struct visitor visitor)
{
	if (wanted->references.len == 0)
		return NULL;
	vec_sort(&wanted->references, backend_compare_keys, NULL);
	const struct backend *backend = all->store->backend;
	struct lookup lookup = {&wanted->references, sums_range(all->selection)};
	TRY((visitor.stack ? backend->read_stacks : backend->read_parts)(all->store, lookup,
									 &visitor));
	return wanted->found_count == wanted->references.len
		       ? NULL
		       : backend_damaged("a stack or a frame is missing");
}

struct keeper {
	struct wanted *wanted;
	struct span *kept;
	struct arena *bytes;
};

static struct error *keep_part(void *context, uint64_t part, struct span bytes)
{
	struct keeper *keeper = context;
	uint32_t number = 0;
	TRY(note_found(keeper->wanted, part, &number));
	keeper->kept[number] = arena_copy(keeper->bytes, bytes);
	return NULL;
}

static struct error *fetch_bytes(struct assembly *all, struct wanted *wanted,
				 struct span **bytes_out)
{
	*bytes_out = NEW_ARRAY(struct span, wanted->references.len);
	struct keeper keeper = {wanted, *bytes_out, &all->bytes};
	return fetch(all, wanted, (struct visitor){&keeper, .part = keep_part});
}

// NO_INDEX if no header has it.
static uint32_t place_mapping(struct assembly *all, uint64_t key)
{
	uint32_t number = number_map_get(&all->mapping_numbers, key);
	if (number == NO_INDEX)
		return NO_INDEX;
	uint32_t next = (uint32_t)all->profile->mappings.len;
	uint32_t place = number_map_intern(&all->mapping_places, key, next);
	if (place == next)
		profile_add_mapping(all->profile, all->mappings.items[number]);
	return place;
}

static void take_mappings(struct assembly *all, struct profile *header)
{
	vec_for_each (mapping, &header->mappings) {
		uint64_t key = parts_mapping_key(header, mapping);
		uint32_t next = (uint32_t)all->mappings.len;
		mapping->id = 0;
		if (number_map_intern(&all->mapping_numbers, key, next) == next)
			vec_push(&all->mappings, *mapping);
		if (next == 0) // The main program comes first, even if no frame lies in it.
			place_mapping(all, key);
	}
	header->mappings.len = 0;
}

static struct error *merge_header(struct assembly *all, struct merger *merger,
				  const struct entry *entry, struct span bytes)
{
	CLEANUP(profile_destroyp)
	struct profile *header = profile_create_sharing(all->profile->strings);
	if (!parts_read_header(bytes, header))
		return backend_damaged("a header cannot be read");
	take_mappings(all, header);
	if (all->request->is_trial && merger->input_count)
		return NULL;

	// Profilers differ in what they count their period in, and their values still add up.
	struct value_type usual = all->profile->period_type;
	if (merger->input_count &&
	    (header->period_type.type != usual.type ||
	     !units_are_convertible(profile_text(header, header->period_type.unit),
				    profile_text(header, usual.unit)))) {
		header->period_type = usual;
		header->period = 0;
		header->is_period_unknown = true;
	}
	const struct series *series = &selection_series(all->selection, entry->series)->series;
	vec_push(&header->sample_types, {profile_intern(header, series->type),
					 profile_intern(header, all->selection->unit)});
	header->source_name = profile_intern(header, series->labels);
	return error_wrap(merger_add(merger, header), "%s", series->labels.data);
}

static struct error *read_headers(struct assembly *all)
{
	const entry_vec *entries = &all->selection->entries;
	vec_for_each (entry, entries)
		want(&all->headers, entry->header);
	TRY(fetch_bytes(all, &all->headers, &all->header_bytes));

	struct merger merger = {.sum.builder.profile = all->profile};
	struct error *err = NULL;
	uint32_t merged_count = 0;
	int64_t duration = 0;
	vec_for_each (entry, entries) {
		if (!err && want(&all->headers, entry->header) == merged_count)
			err = merge_header(all, &merger, entry, all->header_bytes[merged_count++]);
		if (!err && __builtin_add_overflow(duration, entry->duration, &duration))
			err = error_new("the sum of the durations overflows 64 bits");
	}
	merger.sum.builder.profile = NULL;
	merger_deinit(&merger);
	all->profile->time_nanos = entries->items[0].time;
	all->profile->duration_nanos = duration;
	return err;
}

static struct error *take_stack(void *context, uint64_t stack, const uint64_t *frames, size_t depth)
{
	struct assembly *all = context;
	uint32_t number = 0;
	TRY(note_found(&all->stacks, stack, &number));
	index_vec *locations = &all->profile->frames;
	all->stack_places[number] = (struct sample){locations->len, (uint32_t)depth};
	vec_reserve(locations, depth);
	for (size_t i = 0; i < depth; i++)
		locations->items[locations->len++] = want(&all->frames, frames[i]);
	return NULL;
}

static struct error *take_frame(void *context, uint64_t part, struct span bytes)
{
	struct assembly *all = context;
	struct stored_frame *frame = &all->frame;
	uint32_t number = 0;
	TRY(note_found(&all->frames, part, &number));
	if (!parts_read_frame(bytes, &all->builder, frame))
		return backend_damaged("a frame cannot be read");

	uint32_t mapping = place_mapping(all, frame->mapping_key);
	if (mapping == NO_INDEX && frame->mapping_key)
		return backend_damaged("a mapping is missing");
	struct location *location = &all->profile->locations.items[number];
	location->mapping = mapping;
	location->address = frame->address;
	location->address += mapping == NO_INDEX ? 0 : all->profile->mappings.items[mapping].start;
	location->is_folded = frame->is_folded;
	profile_set_lines(all->profile, number, frame->lines.items, frame->lines.len);
	return NULL;
}

static struct error *read_stacks(struct assembly *all)
{
	vec_for_each (sum, &all->sums)
		want(&all->stacks, sum->stack);
	all->stack_places = NEW_ARRAY(struct sample, all->stacks.references.len);
	TRY(fetch(all, &all->stacks, (struct visitor){all, .stack = take_stack}));
	for (size_t i = 0; i < all->frames.references.len; i++)
		profile_add_location(all->profile, (struct location){0}, NULL, 0);
	return fetch(all, &all->frames, (struct visitor){all, .part = take_frame});
}

static bool is_word_byte(char c)
{
	return char_is_letter(c) || char_is_digit(c) || c == '_';
}

static bool has_word(struct span text, struct span word)
{
	for (size_t at = 0; word.len && at + word.len <= text.len; at++) {
		size_t end = at + word.len;
		if (span_equal(span_head(span_skip(text, at), word.len), word) &&
		    (at == 0 || !is_word_byte(text.data[at - 1])) &&
		    (end == text.len || !is_word_byte(text.data[end])))
			return true;
	}
	return false;
}

// The label set of the profile that holds those labels of a series which an option names.
static uint32_t named_labels(struct assembly *all, const store_labels *stored)
{
	CLEANUP(vec_deinit) label_vec labels = {0};
	vec_for_each (label, stored) {
		bool is_named = all->request->wants_all_labels;
		vec_for_each (option, &all->request->tag_options)
			is_named |= has_word(span_of(*option), label->key);
		if (is_named)
			vec_push(&labels, {profile_intern(all->profile, label->key),
					   profile_intern(all->profile, label->value)});
	}
	return labels_intern(all->profile, labels.items, labels.len);
}

// A sample's own label wins over a stored one of the same key.
static struct error *join_labels(struct profile *profile, struct span own, uint32_t group,
				 uint32_t *label_set_out)
{
	CLEANUP(vec_deinit) label_vec labels = {0};
	if (!parts_read_labels(own, profile, &labels))
		return backend_damaged("the labels of a sample cannot be read");
	struct label_list stored = labels_of(profile, group);
	vec_for_each (label, &stored)
		if (!labels_find_text((struct label_list){labels.items, labels.len}, label->key))
			vec_push(&labels, *label);
	*label_set_out = labels_intern(profile, labels.items, labels.len);
	return NULL;
}

static struct error *add_samples(struct assembly *all)
{
	vec_for_each (sum, &all->sums)
		if (sum->labels)
			want(&all->label_sets, sum->labels);
	TRY(fetch_bytes(all, &all->label_sets, &all->label_bytes));

	CLEANUP(number_map_deinit) struct number_map joined = {0};
	vec_for_each (sum, &all->sums) {
		struct sample sample = all->stack_places[want(&all->stacks, sum->stack)];
		sample.label_set = sum->group;
		if (sum->labels) {
			uint32_t own = want(&all->label_sets, sum->labels);
			sample.label_set = number_map_get(&joined, number_pair(own, sum->group));
			if (sample.label_set == NO_INDEX)
				TRY(join_labels(all->profile, all->label_bytes[own], sum->group,
						&sample.label_set));
			number_map_intern(&joined, number_pair(own, sum->group), sample.label_set);
		}
		vec_push(&all->profile->samples, sample);
		vec_push(&all->profile->values, sum->value);
	}
	return NULL;
}

struct error *assemble_profile(struct store *store, const struct assemble_request *request,
			       struct profile *profile)
{
	const struct selection *selection = request->selection;
	CLEANUP(assembly_deinit)
	struct assembly all = {store, request, selection, profile, .builder.profile = profile};
	CLEANUP(vec_deinit) index_vec groups = {0};
	vec_for_each (chosen, &selection->series)
		vec_push(&groups, named_labels(&all, &chosen->labels));

	TRY(sums_read(store, selection, groups.items, &all.sums));
	TRY(read_headers(&all));
	TRY(read_stacks(&all));
	return add_samples(&all);
}

#include "store/batch.h"

#include "codec/protobuf.h"
#include "store/parts.h"

enum {
	FULL_BYTES = 24 << 20,
	FULL_DAYS = 64, // ClickHouse refuses an insert into more than 100 partitions.
};

// One profile on its way into a batch. A key is worked out when it is first needed.
struct splitter {
	struct store_batch *batch; // NULL if only the keys are wanted.
	const struct profile *profile;
	int32_t day;
	uint64_t *mapping_keys, *frame_keys, *label_keys;
	u64_vec stack;
	struct buffer bytes;
};

static void splitter_deinit(struct splitter *splitter)
{
	free(splitter->mapping_keys);
	free(splitter->frame_keys);
	free(splitter->label_keys);
	vec_deinit(&splitter->stack);
	buffer_deinit(&splitter->bytes);
}

static void profile_columns_deinit(struct batch_profile *split)
{
	vec_for_each (column, &split->columns)
		vec_deinit(&column->samples);
	vec_deinit(&split->columns);
}

void batch_deinit(struct store_batch *batch)
{
	vec_for_each (profile, &batch->profiles)
		profile_columns_deinit(profile);
	vec_deinit(&batch->profiles);
	vec_deinit(&batch->stacks.list);
	vec_deinit(&batch->parts.list);
	number_map_deinit(&batch->profile_places);
	number_map_deinit(&batch->stacks.places);
	number_map_deinit(&batch->parts.places);
	number_map_deinit(&batch->days);
	arena_deinit(&batch->bytes);
	*batch = (struct store_batch){0};
}

static uint64_t on_day(uint64_t key, int32_t day)
{
	return key + (uint64_t)day;
}

uint32_t batch_find(const struct piece_set *pieces, uint64_t key, int32_t day)
{
	return number_map_get(&pieces->places, on_day(key, day));
}

static bool is_new(struct number_map *places, uint64_t key, size_t next_place)
{
	return number_map_intern(places, key, (uint32_t)next_place) == next_place;
}

static uint64_t add_piece(struct splitter *splitter, bool is_stack, struct span bytes)
{
	struct store_batch *batch = splitter->batch;
	uint64_t key = parts_key(bytes);
	if (!batch)
		return key;
	struct piece_set *pieces = is_stack ? &batch->stacks : &batch->parts;
	if (is_new(&pieces->places, on_day(key, splitter->day), pieces->list.len)) {
		vec_push(&pieces->list, {key, splitter->day, arena_copy(&batch->bytes, bytes)});
		batch->size += bytes.len;
	}
	return key;
}

// Takes the part out of the splitter's buffer.
static uint64_t add_part(struct splitter *splitter)
{
	uint64_t key = add_piece(splitter, false, buffer_span(&splitter->bytes));
	splitter->bytes.len = 0;
	return key;
}

static uint64_t add_stack(struct splitter *splitter, const struct sample *sample)
{
	const struct profile *profile = splitter->profile;
	splitter->stack.len = 0;
	for (size_t i = 0; i < sample->depth; i++) {
		uint32_t location = profile_stack(profile, sample)[i];
		if (!splitter->frame_keys[location]) {
			parts_write_frame(profile, &profile->locations.items[location],
					  splitter->mapping_keys, &splitter->bytes);
			splitter->frame_keys[location] = add_part(splitter);
		}
		vec_push(&splitter->stack, splitter->frame_keys[location]);
	}
	struct span keys = {(const char *)splitter->stack.items, sample->depth * sizeof(uint64_t)};
	return add_piece(splitter, true, keys);
}

static uint64_t add_labels(struct splitter *splitter, uint32_t label_set)
{
	if (label_set && !splitter->label_keys[label_set]) {
		parts_write_labels(splitter->profile, label_set, &splitter->bytes);
		splitter->label_keys[label_set] = add_part(splitter);
	}
	return splitter->label_keys[label_set];
}

static void add_sample(struct splitter *splitter, size_t index, struct batch_profile *split)
{
	const struct sample *sample = &splitter->profile->samples.items[index];
	struct batch_sample stored = {0};
	for (size_t i = 0; i < split->columns.len; i++) {
		stored.value = profile_values(splitter->profile, index)[i];
		if (stored.value == 0)
			continue;
		if (!stored.stack) {
			stored.stack = add_stack(splitter, sample);
			stored.labels = add_labels(splitter, sample->label_set);
		}
		struct batch_column *column = &split->columns.items[i];
		vec_push(&column->samples, stored);
		column->total = (int64_t)((uint64_t)column->total + (uint64_t)stored.value);
	}
}

uint64_t batch_series_key(struct span type, struct span unit, const store_labels *labels)
{
	CLEANUP(buffer_deinit) struct buffer bytes = {0};
	protobuf_add_bytes(&bytes, 1, type);
	protobuf_add_bytes(&bytes, 2, unit);
	vec_for_each (label, labels) {
		protobuf_add_bytes(&bytes, 3, label->key);
		protobuf_add_bytes(&bytes, 4, label->value);
	}
	return parts_key(buffer_span(&bytes));
}

// The texts of the result borrow from the profile.
static struct batch_profile split_profile(struct store_batch *batch, const struct profile *profile,
					  const store_labels *labels)
{
	CLEANUP(splitter_deinit)
	struct splitter splitter = {
		.batch = batch,
		.profile = profile,
		.day = times_day(profile->time_nanos),
		.mapping_keys = NEW_ARRAY(uint64_t, profile->mappings.len),
		.frame_keys = NEW_ARRAY(uint64_t, profile->locations.len),
		.label_keys = NEW_ARRAY(uint64_t, profile->label_sets.len),
	};
	for (size_t i = 0; i < profile->mappings.len; i++)
		splitter.mapping_keys[i] = parts_mapping_key(profile, &profile->mappings.items[i]);

	parts_write_header(profile, &splitter.bytes);
	struct batch_profile split = {.time = profile->time_nanos,
				      .duration = profile->duration_nanos,
				      .day = splitter.day,
				      .header = add_part(&splitter)};
	vec_for_each (type, &profile->sample_types) {
		struct span name = profile_text(profile, type->type);
		struct span unit = profile_text(profile, type->unit);
		vec_push(&split.columns, {batch_series_key(name, unit, labels), name, unit});
	}
	for (size_t i = 0; i < profile->samples.len; i++)
		add_sample(&splitter, i, &split);
	return split;
}

static struct error *check_column(const struct profile *profile, size_t index)
{
	str_id type = profile->sample_types.items[index].type;
	for (size_t i = 0; i < index; i++)
		if (profile->sample_types.items[i].type == type)
			return error_new("two sample types are named %s, and no query could tell "
					 "them apart",
					 profile_string(profile, type));
	__int128_t total = 0;
	for (size_t i = 0; i < profile->samples.len; i++)
		total += profile_values(profile, i)[index];
	if (total != (int64_t)total)
		return error_new("the sum of the %s values overflows 64 bits",
				 profile_string(profile, type));
	return NULL;
}

struct error *batch_check(const struct profile *profile)
{
	if (profile->time_nanos == ALL_TIME.from || profile->time_nanos == ALL_TIME.until)
		return error_new("its time lies beyond any range");
	for (size_t i = 0; i < profile->sample_types.len; i++)
		TRY(check_column(profile, i));
	return NULL;
}

static struct hash128 id_of(const struct batch_profile *split)
{
	CLEANUP(vec_deinit) u64_vec words = {0};
	vec_push(&words, (uint64_t)split->time);
	vec_push(&words, (uint64_t)split->duration);
	vec_push(&words, split->header);
	vec_for_each (column, &split->columns) {
		struct hash128 samples = hash_bytes_128(
			column->samples.items, column->samples.len * sizeof(struct batch_sample));
		vec_push(&words, column->series);
		vec_push(&words, samples.low);
		vec_push(&words, samples.high);
	}
	return hash_bytes_128(words.items, words.len * sizeof(uint64_t));
}

struct error *batch_identify(const struct profile *profile, const store_labels *labels,
			     struct hash128 *id_out)
{
	TRY(batch_check(profile));
	CLEANUP(profile_columns_deinit)
	struct batch_profile split = split_profile(NULL, profile, labels);
	*id_out = id_of(&split);
	return NULL;
}

void batch_add(struct store_batch *batch, const struct profile *profile, const store_labels *labels,
	       const struct hash128 *id)
{
	struct batch_profile split = split_profile(batch, profile, labels);
	split.id = id ? *id : id_of(&split);
	if (!is_new(&batch->profile_places, split.id.low, batch->profiles.len)) {
		profile_columns_deinit(&split);
		return;
	}
	CLEANUP(buffer_deinit) struct buffer text = {0};
	store_labels_print(labels, &text);
	split.labels = arena_copy(&batch->bytes, buffer_span(&text));
	vec_for_each (column, &split.columns) {
		column->type = arena_copy(&batch->bytes, column->type);
		column->unit = arena_copy(&batch->bytes, column->unit);
		// ClickHouse's rows are this much wider.
		batch->size += text.len + 3 * column->samples.len * sizeof(struct batch_sample);
	}
	number_map_intern(&batch->days, (uint64_t)split.day, 0);
	vec_push(&batch->profiles, split);
}

bool batch_is_full(const struct store_batch *batch)
{
	return batch->size >= FULL_BYTES || batch->days.count >= FULL_DAYS;
}

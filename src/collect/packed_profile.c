#include "collect/packed_profile.h"

#include "codec/protobuf.h"
#include "format/pprof/proto.h"

// A spool outlives an upgrade. The id, the labels with their length, and profile.proto follow this.
#define MAGIC "stacktop parcel 1\n"

void packed_profile_vec_deinit(packed_profile_vec *profiles)
{
	vec_for_each (packed, profiles)
		buffer_deinit(packed);
	vec_deinit(profiles);
}

void packed_profile_pack(const struct profile *profile, const store_labels *labels,
			 struct hash128 id, struct buffer *packed)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	store_labels_print(labels, &text);
	buffer_add_string(packed, MAGIC);
	buffer_add(packed, (struct span){(const char *)&id, sizeof(id)});
	protobuf_add_varint(packed, text.len);
	buffer_add(packed, buffer_span(&text));
	proto_write(profile, packed);
}

void unpacked_profile_deinit(struct unpacked_profile *unpacked)
{
	vec_deinit(&unpacked->labels);
	arena_deinit(&unpacked->texts);
}

struct error *packed_profile_unpack(struct span packed, struct unpacked_profile *unpacked)
{
	if (!span_strip_prefix(&packed, MAGIC))
		return error_new("it is not a profile that was spooled");
	struct cursor cur = cursor_over(packed);
	unpacked->id.low = cursor_u64(&cur);
	unpacked->id.high = cursor_u64(&cur);
	TRY(store_labels_parse(cursor_take(&cur, cursor_varint(&cur)), &unpacked->texts,
			       &unpacked->labels));
	unpacked->proto = cursor_rest(&cur);
	return NULL;
}

struct error *packed_profile_add_to_batch(struct span packed, struct store_batch *batch)
{
	CLEANUP(unpacked_profile_deinit) struct unpacked_profile unpacked = {0};
	TRY(packed_profile_unpack(packed, &unpacked));
	CLEANUP(profile_destroyp) struct profile *profile = profile_create();
	CLEANUP(diag_deinit) struct diag unheard = {0};
	TRY(proto_reader.read(unpacked.proto, profile, &unheard));
	if (profile->sample_types.len == 0)
		return error_new("the profile has no sample types");
	batch_add(batch, profile, &unpacked.labels, &unpacked.id);
	return NULL;
}

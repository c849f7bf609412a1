// format/jfr/metadata.h: the types of a chunk. Ids and the order of fields differ from one writer
// to the next, so all is found by name.
#pragma once

#include "base/arena.h"
#include "base/cursor.h"
#include "base/hash.h"
#include "base/vec.h"

// The names of the fields that are of use here, in whichever type.
enum jfr_name {
	JFR_UNUSED_FIELD,
	JFR_ADDRESS,
	JFR_CLASS, // Of an allocated object, or of a lock.
	JFR_COUNT, // Of the samples that one event stands for.
	JFR_DESCRIPTOR,
	JFR_DURATION,
	JFR_FRAMES,
	JFR_ID,
	JFR_JAVA_NAME,
	JFR_LINE,
	JFR_METHOD,
	JFR_NAME,
	JFR_OS_NAME,
	JFR_OS_THREAD_ID,
	JFR_PREVIOUS_OWNER,
	JFR_SIZE,
	JFR_STACK,
	JFR_START,
	JFR_STATE,
	JFR_THREAD,
	JFR_TRUNCATED,
	JFR_TYPE,
	JFR_VALUE, // Of a setting, or the only field of a symbol or a frame type.
	JFR_WEIGHT,
	JFR_NAME_COUNT
};

enum jfr_kind { JFR_RECORD, JFR_BYTE, JFR_INT, JFR_LONG, JFR_FLOAT, JFR_DOUBLE, JFR_STRING };

struct jfr_field {
	const struct jfr_type *type;
	uint64_t type_id;
	enum jfr_name name;
	bool is_array;
	bool is_pooled; // It holds the key of a constant.
};

struct jfr_type {
	struct span name;
	enum jfr_kind kind;
	uint32_t first_field, field_count;
	const struct jfr_field *field_by_name[JFR_NAME_COUNT]; // NULL where it has none.
};

// All zeros is empty.
struct jfr_metadata {
	VEC(struct jfr_type) types;
	VEC(struct jfr_field) fields;
	struct number_map type_by_id;
	VEC(struct span) strings;
	struct arena arena;
};

void jfr_metadata_deinit(struct jfr_metadata *metadata);

// `event` is the body of the metadata event, and gets the fault if there is one.
void jfr_metadata_read(struct jfr_metadata *metadata, struct cursor *event);

// NULL if there is none.
static inline const struct jfr_type *jfr_metadata_type(const struct jfr_metadata *metadata,
						       uint64_t id)
{
	uint32_t index = number_map_get(&metadata->type_by_id, id);
	return index == NO_INDEX ? NULL : &metadata->types.items[index];
}

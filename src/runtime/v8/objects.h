// runtime/v8/objects.h: reads the objects of V8's heap. A value is a pointer with its lowest bit
// set, or a small integer in the upper half of a word. An object is named by its address here, and
// 0 stands for one that is not what was expected: reading from it gives 0 again.
#pragma once

#include "runtime/heap.h"
#include "runtime/v8/layout.h"

enum { V8_WORD = 8, V8_ARRAY_LENGTH = 8, V8_ARRAY_DATA = 16 };

struct v8_objects {
	struct v8_layout layout;
	struct heap heap;
	size_t bytes_left; // Of tables and texts, for the rest of this walk.
};

void v8_objects_begin_walk(struct v8_objects *objects, struct target target);

static inline bool v8_is_pointer(uint64_t value)
{
	return value % V8_WORD == 1;
}

static inline int32_t v8_integer(uint64_t value)
{
	return (int32_t)(value >> 32);
}

static inline uint64_t v8_field(struct v8_objects *objects, uint64_t object, uint64_t offset)
{
	return object ? heap_word(&objects->heap, object + offset) : 0;
}

// Follows an object that the collector has just moved. Without one, the type is UINT32_MAX.
uint64_t v8_object(struct v8_objects *objects, uint64_t value, uint32_t *type_out);

uint64_t v8_object_of_type(struct v8_objects *objects, uint64_t value, uint32_t type);

// An item of an array of values, or 0.
uint64_t v8_item(struct v8_objects *objects, uint64_t array, uint64_t index);

// Replaces the content of `out`.
bool v8_read_bytes(struct v8_objects *objects, uint64_t address, size_t size, struct buffer *out);

// Likewise by the content of an array of bytes. V8's stand-ins for a missing one read as empty.
bool v8_read_byte_array(struct v8_objects *objects, uint64_t value, struct buffer *out);

// In UTF-16 units. 0 for what is no string.
uint32_t v8_string_length(struct v8_objects *objects, uint64_t value);

bool v8_read_units(struct v8_objects *objects, uint64_t value, uint32_t from, uint32_t count,
		   uint16_t *out);

// Appends the start of a string as UTF-8, and nothing for another object.
bool v8_add_text(struct v8_objects *objects, uint64_t value, struct buffer *out);

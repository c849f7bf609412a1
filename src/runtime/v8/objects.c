#include "runtime/v8/objects.h"

#include "base/utf8.h"

enum { MAP_TYPE = 12, ODDBALL_TYPE = 131, BYTES_PER_WALK = 256 << 20, MAX_TABLE_SIZE = 16 << 20 };

// The type of a string is made of these bits.
enum { SHAPE_MASK = 7, ONE_BYTE = 8, UNCACHED = 16, FIRST_OTHER_TYPE = 128 };
enum shape { SEQUENTIAL, CONCATENATED, EXTERNAL, SLICED, THIN = 5 };
enum { STRING_LENGTH = 12, STRING_FIRST = 16, STRING_SECOND = 24 };
enum { MAX_STRING_STEPS = 1024, MAX_TEXT_UNITS = 2048 };

void v8_objects_begin_walk(struct v8_objects *objects, struct target target)
{
	heap_reset(&objects->heap, target);
	objects->bytes_left = BYTES_PER_WALK;
}

uint64_t v8_object(struct v8_objects *objects, uint64_t value, uint32_t *type_out)
{
	uint64_t object = v8_is_pointer(value) ? value - 1 : 0, map = v8_field(objects, object, 0);
	if (map % V8_WORD == 0) { // The new address has taken the place of the map.
		object = map;
		map = v8_field(objects, object, 0);
	}
	uint16_t type;
	bool is_object = v8_is_pointer(map) &&
			 heap_read(&objects->heap, map - 1 + MAP_TYPE, &type, sizeof(type));
	*type_out = is_object ? type : UINT32_MAX;
	return is_object ? object : 0;
}

uint64_t v8_object_of_type(struct v8_objects *objects, uint64_t value, uint32_t type)
{
	uint32_t found;
	uint64_t object = v8_object(objects, value, &found);
	return found == type ? object : 0;
}

uint64_t v8_item(struct v8_objects *objects, uint64_t array, uint64_t index)
{
	uint32_t length = (uint32_t)v8_integer(v8_field(objects, array, V8_ARRAY_LENGTH));
	return index < length ? v8_field(objects, array, V8_ARRAY_DATA + index * V8_WORD) : 0;
}

static bool read_counted(struct v8_objects *objects, uint64_t address, void *out, size_t size)
{
	if (size > objects->bytes_left)
		return false;
	objects->bytes_left -= size;
	return heap_read(&objects->heap, address, out, size);
}

bool v8_read_bytes(struct v8_objects *objects, uint64_t address, size_t size, struct buffer *out)
{
	out->len = 0;
	if (size > MAX_TABLE_SIZE ||
	    !read_counted(objects, address, buffer_reserve(out, size), size))
		return false;
	out->len = size;
	return true;
}

bool v8_read_byte_array(struct v8_objects *objects, uint64_t value, struct buffer *out)
{
	uint32_t type;
	uint64_t array = v8_object(objects, value, &type);
	out->len = 0;
	if ((uint32_t)value == 0 || type == ODDBALL_TYPE)
		return true;
	uint64_t length = v8_field(objects, array, V8_ARRAY_LENGTH);
	return array && (uint32_t)length == 0 &&
	       v8_read_bytes(objects, array + V8_ARRAY_DATA, length >> 32, out);
}

uint32_t v8_string_length(struct v8_objects *objects, uint64_t value)
{
	uint32_t type;
	uint64_t string = v8_object(objects, value, &type);
	if (type >= FIRST_OTHER_TYPE)
		return 0;
	return (uint32_t)heap_number(&objects->heap, string + STRING_LENGTH, sizeof(uint32_t));
}

// Units that lie side by side in memory.
struct run {
	uint64_t address;
	uint32_t count;
	size_t unit_size;
};

// Narrows the run to what is there from unit `from` on.
static bool find_run(struct v8_objects *objects, uint64_t value, uint64_t from, struct run *run,
		     unsigned *steps)
{
	while (++*steps < MAX_STRING_STEPS) {
		uint32_t type, length = v8_string_length(objects, value);
		uint64_t string = v8_object(objects, value, &type);
		if (from >= length)
			return false;
		run->count = (uint32_t)MIN(run->count, length - from);
		run->unit_size = type & ONE_BYTE ? 1 : 2;
		value = v8_field(objects, string, STRING_FIRST);
		switch (type & SHAPE_MASK) {
		case SEQUENTIAL:
			run->address = string + STRING_FIRST + from * run->unit_size;
			return true;
		case EXTERNAL:
			run->address =
				v8_field(objects, string, STRING_SECOND) + from * run->unit_size;
			return !(type & UNCACHED);
		case SLICED:
			from += (uint32_t)v8_integer(v8_field(objects, string, STRING_SECOND));
			break;
		case CONCATENATED:
			length = v8_string_length(objects, value);
			if (from >= length) {
				from -= length;
				value = v8_field(objects, string, STRING_SECOND);
			}
			break;
		case THIN:
			break;
		default:
			return false;
		}
	}
	return false;
}

bool v8_read_units(struct v8_objects *objects, uint64_t value, uint32_t from, uint32_t count,
		   uint16_t *out)
{
	unsigned steps = 0;
	for (uint32_t done = 0; done < count;) {
		struct run run = {.count = count - done};
		if (!find_run(objects, value, from + done, &run, &steps) ||
		    !read_counted(objects, run.address, out + done, run.count * run.unit_size))
			return false;
		const uint8_t *narrow = (const uint8_t *)(out + done);
		for (uint32_t i = run.count; run.unit_size == 1 && i-- > 0;)
			out[done + i] = narrow[i];
		done += run.count;
	}
	return true;
}

bool v8_add_text(struct v8_objects *objects, uint64_t value, struct buffer *out)
{
	uint16_t units[MAX_TEXT_UNITS];
	uint32_t type, count = v8_string_length(objects, value);
	count = MIN(count, MAX_TEXT_UNITS);
	if ((value & 1 && !v8_object(objects, value, &type)) ||
	    !v8_read_units(objects, value, 0, count, units))
		return false;
	for (uint32_t i = 0; i < count; i++) {
		uint32_t character = units[i];
		if (character >> 10 == 0x36 && i + 1 < count && units[i + 1] >> 10 == 0x37)
			character = 0x10000 + ((character & 0x3ff) << 10 | (units[++i] & 0x3ff));
		utf8_add_character(out, character >> 11 == 0x1b ? UTF8_REPLACEMENT : character);
	}
	return true;
}

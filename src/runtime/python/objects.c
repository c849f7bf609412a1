#include "runtime/python/objects.h"

#include "base/cursor.h"
#include "base/utf8.h"

enum { MAX_TEXT = 4096, MAX_BYTES = 16 << 20, MAX_ITEMS = 1 << 17, WORD = 8 };

// From the body of each.
enum { TYPE_NAME = 8, TYPE_SIZE = 16, TYPE_DICT_OFFSET = 272 };
enum { TEXT_STATE = 16, BYTES_DATA = 16, DICT_KEYS = 16, DICT_VALUES = 24 };

bool python_is(struct python_heap *python, uint64_t object, const char *type_name)
{
	uint64_t type = python_type(python, object);
	char name[32];
	size_t size = MIN(strlen(type_name) + 1, sizeof(name));
	return heap_read(&python->heap, python_word(python, python_body(python, type) + TYPE_NAME),
			 name, size) &&
	       memcmp(name, type_name, size) == 0;
}

static bool read_run(struct python_heap *python, uint64_t address, size_t size, struct buffer *out)
{
	out->len = 0;
	if (!heap_read(&python->heap, address, buffer_reserve(out, size), size))
		return false;
	out->len = size;
	return true;
}

bool python_read_text(struct python_heap *python, uint64_t text, struct buffer *out)
{
	enum { WIDTH = 7, IS_COMPACT = 8, IS_ASCII = 16 };
	const struct python_layout *layout = &python->layout;
	uint64_t body = python_body(python, text), len = python_word(python, body);
	uint64_t state = python_word(python, body + TEXT_STATE) >>
			 (layout->is_free_threaded && layout->minor >= 14 ? 8 : 2);
	size_t width = state & WIDTH;
	if (!(state & IS_COMPACT) || len > MAX_TEXT || (width != 1 && width != 2 && width != 4))
		return false;
	// Before 3.12 each text also had fields for a copy in wide characters.
	bool has_wide = layout->minor < 12;
	uint64_t data = body + TEXT_STATE + (has_wide ? 2 : 1) * WORD;
	if (state & IS_ASCII)
		return read_run(python, data, len, out);

	CLEANUP(buffer_deinit) struct buffer characters = {0};
	if (!read_run(python, data + (has_wide ? 3 : 2) * WORD, len * width, &characters))
		return false;
	out->len = 0;
	for (struct cursor cur = cursor_over(buffer_span(&characters)); cursor_left(&cur);)
		utf8_add_character(out, (uint32_t)cursor_uint(&cur, width));
	return true;
}

bool python_read_bytes(struct python_heap *python, uint64_t bytes, struct buffer *out)
{
	uint64_t body = python_body(python, bytes), len = python_word(python, body);
	return len <= MAX_BYTES && read_run(python, body + BYTES_DATA, len, out);
}

struct entries {
	uint64_t address, count;
	bool have_hashes;
};

// They follow an index whose size depends on that of the table.
static struct entries find_entries(struct python_heap *python, uint64_t keys)
{
	if (python->layout.minor < 11) {
		enum { SIZE = 8, COUNT = 32, INDEX = 40 };
		uint64_t size = python_word(python, keys + SIZE);
		uint64_t width = size <= UINT8_MAX ? 1 : size <= UINT16_MAX ? 2 : 4;
		return (struct entries){keys + INDEX + size * width,
					python_word(python, keys + COUNT), true};
	}
	enum { LOG_INDEX_SIZE = 9, KIND = 10, COUNT = 24, INDEX = 32, ANY_KEYS = 0 };
	uint64_t shift = heap_number(&python->heap, keys + LOG_INDEX_SIZE, 1) % 32;
	return (struct entries){keys + INDEX + (UINT64_C(1) << shift),
				python_word(python, keys + COUNT),
				heap_number(&python->heap, keys + KIND, 1) == ANY_KEYS};
}

// The instances of a class share their keys, and each has its `values` apart. Else that is 0.
static void read_items(struct python_heap *python, uint64_t keys, uint64_t values,
		       python_item_vec *items)
{
	items->len = 0;
	struct entries entries = find_entries(python, keys);
	CLEANUP(buffer_deinit) struct buffer table = {0};
	if (!keys || entries.count > MAX_ITEMS ||
	    !read_run(python, entries.address, entries.count * (2 + entries.have_hashes) * WORD,
		      &table))
		return;
	if (values && python->layout.minor >= 13)
		values += WORD; // Their count comes first.
	struct cursor cur = cursor_over(buffer_span(&table));
	for (uint64_t i = 0; i < entries.count; i++) {
		struct python_item item = {.hash = entries.have_hashes ? cursor_u64(&cur) : 0};
		item.key = cursor_u64(&cur);
		item.value = cursor_u64(&cur);
		if (values)
			item.value = python_word(python, values + i * WORD);
		if (item.key && item.value)
			vec_push(items, item);
	}
}

void python_read_dict(struct python_heap *python, uint64_t dict, python_item_vec *items)
{
	uint64_t body = python_body(python, dict);
	read_items(python, python_word(python, body + DICT_KEYS),
		   python_word(python, body + DICT_VALUES), items);
}

static uint64_t find_value(struct python_heap *python, const python_item_vec *items,
			   const char *key)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	vec_for_each (item, items)
		if (python_word(python, python_body(python, item->key)) == strlen(key) &&
		    python_read_text(python, item->key, &text) && span_is(buffer_span(&text), key))
			return item->value;
	return 0;
}

uint64_t python_dict_get(struct python_heap *python, uint64_t dict, const char *key)
{
	CLEANUP(vec_deinit) python_item_vec items = {0};
	python_read_dict(python, dict, &items);
	return find_value(python, &items, key);
}

// An instance has a dict, or from 3.11 may have only the values for its class's keys.
struct attributes {
	uint64_t dict, values;
};

static struct attributes find_attributes(struct python_heap *python, uint64_t object, uint64_t type)
{
	const struct python_layout *layout = &python->layout;
	if (layout->minor < 11) {
		uint64_t offset = python_word(python, type + TYPE_DICT_OFFSET);
		return (struct attributes){python_word(python, object + offset)};
	}
	uint64_t dict = python_word(python, object - (layout->is_free_threaded ? 1 : 3) * WORD);
	if (layout->minor == 11)
		return (struct attributes){dict, python_word(python, object - 4 * WORD)};
	if (layout->minor == 12) // An odd pointer is one byte short of the values.
		return dict & 1 ? (struct attributes){0, dict + 1} : (struct attributes){dict};
	return (struct attributes){dict, object + python_word(python, type + TYPE_SIZE)};
}

uint64_t python_attribute(struct python_heap *python, uint64_t object, const char *name)
{
	uint64_t type = python_body(python, python_type(python, object));
	struct attributes attributes = find_attributes(python, object, type);
	if (attributes.dict || !attributes.values)
		return python_dict_get(python, attributes.dict, name);
	uint64_t shared_keys = python_word(python, type + (python->layout.minor == 11 ? 856 : 864));
	CLEANUP(vec_deinit) python_item_vec items = {0};
	read_items(python, shared_keys, attributes.values, &items);
	return find_value(python, &items, name);
}

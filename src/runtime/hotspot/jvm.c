#include "runtime/hotspot/jvm.h"

#include "base/utf8.h"

enum { MAX_FLAGS = 4096, MAX_NAME = 128 };

bool jvm_flag(struct jvm *jvm, const char *name)
{
	uint64_t flag = JVM_STATIC(jvm, flags), count = JVM_STATIC(jvm, flag_count);
	size_t size = strlen(name) + 1;
	for (size_t i = 0; i < MIN(count, MAX_FLAGS); i++, flag += jvm->layout.flag_type.at) {
		char found[MAX_NAME];
		if (heap_read(&jvm->heap, JVM_GET(jvm, flag, flag_name), found, size) &&
		    memcmp(found, name, size) == 0)
			return heap_number(&jvm->heap, JVM_GET(jvm, flag, flag_address), 1);
	}
	return false;
}

void jvm_add_utf16(struct buffer *out, uint32_t unit, uint32_t *pending)
{
	uint32_t high = *pending;
	*pending = unit >> 10 == 0xd800 >> 10 ? unit : 0;
	if (unit >> 10 == 0xdc00 >> 10)
		unit = high ? 0x10000 + ((high & 0x3ff) << 10 | (unit & 0x3ff)) : UTF8_REPLACEMENT;
	if (!*pending)
		utf8_add_character(out, unit);
}

// Class files encode each half of a UTF-16 pair by itself, and have no NUL.
static bool add_modified_utf8(struct cursor cur, struct buffer *out)
{
	uint32_t pending = 0;
	while (cursor_left(&cur)) {
		uint32_t unit = cursor_u8(&cur);
		if (!unit || unit >> 6 == 2 || unit >= 0xf0)
			return false;
		unsigned more = unit < 0x80 ? 0 : unit < 0xe0 ? 1 : 2;
		for (unit &= more ? 0x3fU >> more : 0x7f; more; more--) {
			uint8_t byte = cursor_u8(&cur);
			if (byte >> 6 != 2)
				return false;
			unit = unit << 6 | (byte & 0x3f);
		}
		jvm_add_utf16(out, unit, &pending);
	}
	return true;
}

bool jvm_add_symbol(struct jvm *jvm, uint64_t symbol, struct buffer *out)
{
	CLEANUP(buffer_deinit) struct buffer room = {0};
	size_t len = JVM_GET(jvm, symbol, symbol_length);
	struct cursor text = jvm_bytes(jvm, symbol + jvm->layout.symbol_body.at, len, &room);
	return len && cursor_left(&text) == len && add_modified_utf8(text, out);
}

bool jvm_symbol_is(struct jvm *jvm, uint64_t symbol, const char *text)
{
	char found[MAX_NAME];
	size_t len = strlen(text);
	return JVM_GET(jvm, symbol, symbol_length) == len && len <= sizeof(found) &&
	       heap_read(&jvm->heap, symbol + jvm->layout.symbol_body.at, found, len) &&
	       memcmp(found, text, len) == 0;
}

uint64_t jvm_pool_symbol(struct jvm *jvm, uint64_t pool, uint64_t index)
{
	if (!index || index >= JVM_GET(jvm, pool, pool_length))
		return 0;
	return heap_word(&jvm->heap, pool + jvm->layout.pool_type.at + index * WORD_SIZE);
}

struct cursor jvm_bytes(struct jvm *jvm, uint64_t address, size_t size, struct buffer *room)
{
	room->len = 0;
	char *bytes = buffer_reserve(room, size);
	room->len = heap_read(&jvm->heap, address, bytes, size)
			    ? size
			    : target_read_some(jvm->heap.target, address, bytes, size);
	return cursor_over(buffer_span(room));
}

uint32_t jvm_take_number(const struct jvm *jvm, struct cursor *cur)
{
	enum { MAX_BYTES = 5, FIRST_HIGH_BYTE = 192, BITS_PER_BYTE = 6 };
	uint32_t excluded = jvm->layout.version >= 20, number = 0; // From then on no byte is 0.
	for (unsigned i = 0; i < MAX_BYTES; i++) {
		uint32_t byte = cursor_u8(cur);
		if (byte < excluded)
			cursor_fail(cur, "a number holds a zero byte");
		number += (byte - excluded) << BITS_PER_BYTE * i;
		if (byte < FIRST_HIGH_BYTE)
			break;
	}
	return number;
}

#include "object/go/types.h"

#include "object/go/module.h"

enum {
	KIND_AT = 23,
	KIND_MASK = 31,
	KIND_POINTER = 22,
	KIND_STRUCT = 25,
	ELEMENT_AT = 48,
	FIELDS_AT = 56,
	FIELD_COUNT_AT = 64,
	MAX_FIELDS = 256,
	// A field.
	FIELD_TYPE_AT = 8,
	FIELD_OFFSET_AT = 16,
	FIELD_SIZE = 24,
};

static uint64_t number_at(const struct elf_file *file, uint64_t address, size_t size)
{
	struct cursor cur = cursor_over(elf_file_bytes_at(file, address));
	return cursor_uint(&cur, size);
}

static bool has_kind(const struct elf_file *file, uint64_t type, unsigned kind)
{
	return (number_at(file, type + KIND_AT, 1) & KIND_MASK) == kind;
}

// A name is a byte of flags, a length and the text.
static struct span name_at(const struct elf_file *file, uint64_t address)
{
	struct cursor cur = cursor_over(elf_file_bytes_at(file, address + 1));
	return cursor_take(&cur, cursor_varint(&cur));
}

bool go_type_field(const struct elf_file *file, uint64_t type, const char *name,
		   struct go_field *field_out)
{
	if (!has_kind(file, type, KIND_STRUCT))
		return false;
	uint64_t field = go_module_pointer(file, type + FIELDS_AT);
	uint64_t count = MIN(number_at(file, type + FIELD_COUNT_AT, 8), MAX_FIELDS);
	for (; count; count--, field += FIELD_SIZE) {
		if (!span_is(name_at(file, go_module_pointer(file, field)), name))
			continue;
		*field_out = (struct go_field){go_module_pointer(file, field + FIELD_TYPE_AT),
					       number_at(file, field + FIELD_OFFSET_AT, 8)};
		return true;
	}
	return false;
}

uint64_t go_type_size(const struct elf_file *file, uint64_t type)
{
	return number_at(file, type, 8);
}

uint64_t go_type_element(const struct elf_file *file, uint64_t type)
{
	return has_kind(file, type, KIND_POINTER) ? go_module_pointer(file, type + ELEMENT_AT) : 0;
}

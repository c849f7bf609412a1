#include "object/go/table.h"

#include "base/cursor.h"
#include "object/go/module.h"

// What differs between versions of Go. Offsets in a function's record count from after its entry.
struct layout {
	uint32_t magic;
	bool has_offsets; // Addresses are 32-bit offsets from a base, and not pointers.
	bool has_parts; // Else names, files and steps are mixed, and count from the table's start.
	uint8_t start_line_at;	    // 0 if it has none.
	uint8_t tail_at;	    // The id, flags, padding and count of funcdata: a byte each.
	uint8_t funcdata_base_word; // In the module's record.
	uint8_t tree_funcdata;	    // Which funcdata is the tree of inlined calls.
	// An entry in the tree of inlined calls.
	uint8_t call_size, call_name_at, call_parent_pc_at, call_start_line_at;
};

static const struct layout layouts[] = {
	{0xfffffff1, true, true, 32, 36, 40, 3, 16, 4, 8, 12}, // Since Go 1.20.
	{0xfffffff0, true, true, 0, 32, 38, 3, 20, 12, 16, 0}, // Go 1.18.
	{0xfffffffa, false, true, 0, 32, 0, 3, 20, 12, 16, 0}, // Go 1.16.
	{0xfffffffb, false, false, 0, 28, 0, 4, 20, 12, 16,
	 0}, // Go 1.2, with the calls of Go 1.13.
};

enum {
	NAME_AT = 0,
	SP_TABLE_AT = 12,
	FILE_TABLE_AT = 16,
	LINE_TABLE_AT = 20,
	PCDATA_COUNT_AT = 24,
	UNIT_AT = 28,
	PCDATA_INLINED_CALL = 2,
	FUNCDATA_WRAPPED = 7,
	MODULE_TEXT_WORD = 22,
	MAX_INLINE_DEPTH = 1000,
};

struct go_table {
	const struct elf_file *file;
	const struct layout *layout;
	size_t count, pointer_size;
	size_t entry_size; // Of an address in the index of functions, and in their records.
	uint32_t instruction_size;
	uint64_t text, funcdata_base;
	struct span names, units, files, steps, index, records;
	bool has_only_names;
};

// 0 if it lies outside.
static uint64_t number_at(struct span bytes, uint64_t offset, size_t size)
{
	struct cursor cur = cursor_over(span_skip(bytes, offset));
	return cursor_uint(&cur, size);
}

static uint32_t u32_at(struct span bytes, uint64_t offset)
{
	return (uint32_t)number_at(bytes, offset, 4);
}

static const char *string_at(struct span table, uint32_t offset)
{
	const char *text = elf_string_at(table, offset);
	return text ? text : "";
}

static bool read_parts(struct go_table *table, struct span bytes, struct cursor *header)
{
	size_t word = table->pointer_size;
	cursor_uint(header, word); // The number of files.
	table->text = table->layout->has_offsets ? cursor_uint(header, word) : 0;
	struct span *parts[] = {&table->names, &table->units, &table->files, &table->steps,
				&table->index};
	for (size_t i = 0, previous = 0; i < ARRAY_LEN(parts); i++) {
		uint64_t offset = cursor_uint(header, word);
		if (offset <= previous || offset >= bytes.len)
			return false;
		*parts[i] = span_skip(bytes, offset);
		previous = offset;
	}
	table->records = table->index;
	return true;
}

// The index follows the header, and is followed by the offset of the one list of files.
static bool read_mixed(struct go_table *table, struct span bytes, const struct cursor *header)
{
	table->names = table->files = table->steps = table->records = bytes;
	table->index = cursor_rest(header);
	uint32_t files_at = u32_at(table->index, (2 * table->count + 1) * table->entry_size);
	table->units = span_skip(bytes, files_at);
	// Inlined calls changed their form under this magic. Go 1.13, the last to do so, added this
	// section.
	table->has_only_names = !elf_file_has_section(table->file, ".go.buildinfo");
	return files_at && table->units.len;
}

static bool read_header(struct go_table *table, struct span bytes)
{
	struct cursor cur = cursor_over(bytes);
	uint32_t magic = cursor_u32(&cur);
	table->layout = NULL;
	for (size_t i = 0; i < ARRAY_LEN(layouts); i++)
		if (layouts[i].magic == magic)
			table->layout = &layouts[i];
	if (!table->layout || cursor_u16(&cur) != 0)
		return false;
	table->instruction_size = cursor_u8(&cur);
	size_t word = table->pointer_size = cursor_u8(&cur);
	if (!table->instruction_size || (word != 4 && word != 8))
		return false;

	table->entry_size = table->layout->has_offsets ? 4 : word;
	table->count = cursor_uint(&cur, word);
	table->has_only_names = false;
	bool is_whole = table->layout->has_parts ? read_parts(table, bytes, &cur)
						 : read_mixed(table, bytes, &cur);
	return is_whole && table->count &&
	       table->count < table->index.len / (2 * table->entry_size);
}

// Reads the table at this address, if there is one.
static bool read_table(struct go_table *table, uint64_t address)
{
	struct span bytes = elf_file_bytes_at(table->file, address);
	if (!read_header(table, bytes))
		return false;
	if (!table->layout->has_offsets)
		return true;
	uint64_t names = address + (uint64_t)(table->names.data - bytes.data);
	uint64_t module = go_module_find(table->file, address, names);
	if (!module)
		return false;
	// Since Go 1.26 the header no longer says where the text starts.
	size_t word = table->pointer_size;
	table->text = go_module_pointer(table->file, module + MODULE_TEXT_WORD * word);
	table->funcdata_base =
		go_module_pointer(table->file, module + table->layout->funcdata_base_word * word);
	return true;
}

static bool find_table(struct go_table *table, struct elf_file *file)
{
	struct elf_section section = elf_file_section(file, ".gopclntab");
	if (section.bytes.len)
		return read_table(table, section.address);
	if (!elf_file_has_section(file, ".go.buildinfo") &&
	    !elf_file_has_section(file, ".note.go.buildid"))
		return false;
	// In a position-independent program it is part of some other section.
	const struct span end_of_magic = SPAN("\xff\xff\xff\0\0");
	vec_for_each (segment, &file->segments) {
		struct span bytes = elf_file_bytes_at(file, segment->p_vaddr);
		for (size_t at = 1, found;
		     (found = span_find(span_skip(bytes, at), end_of_magic)) != NOT_FOUND;
		     at += found + 1)
			if (read_table(table, segment->p_vaddr + at + found - 1))
				return true;
	}
	return false;
}

struct go_table *go_table_open(struct elf_file *file)
{
	AUTO_FREE struct go_table *table = NEW(struct go_table);
	table->file = file;
	return find_table(table, file) ? TAKE(table) : NULL;
}

void go_table_close(struct go_table *table)
{
	free(table);
}

size_t go_table_count(const struct go_table *table)
{
	return table->count;
}

// The index holds pairs of an entry and the offset of a record, and then the end of the text.
static uint64_t index_word(const struct go_table *table, size_t word)
{
	return number_at(table->index, word * table->entry_size, table->entry_size);
}

static uint64_t entry_of(const struct go_table *table, size_t index)
{
	return table->text + index_word(table, 2 * index);
}

bool go_table_function(const struct go_table *table, size_t index, struct go_function *function_out)
{
	if (index >= table->count)
		return false;
	struct span record = span_skip(table->records, index_word(table, 2 * index + 1));
	record = span_skip(record, table->entry_size);
	*function_out = (struct go_function){
		.entry = entry_of(table, index),
		.end = entry_of(table, index + 1),
		.name = string_at(table->names, u32_at(record, NAME_AT)),
		.flags = (uint8_t)number_at(record, table->layout->tail_at + 1U, 1),
		.record = record,
	};
	return record.len >= table->layout->tail_at + 4U &&
	       function_out->entry <= function_out->end;
}

bool go_table_find(const struct go_table *table, uint64_t pc, struct go_function *function_out)
{
	size_t low = 0, high = table->count;
	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;
		if (entry_of(table, middle) <= pc)
			low = middle;
		else
			high = middle;
	}
	return go_table_function(table, low, function_out) && pc >= function_out->entry &&
	       pc < function_out->end;
}

bool go_table_find_named(const struct go_table *table, const char *name,
			 struct go_function *function_out)
{
	for (size_t i = 0; i < table->count; i++)
		if (go_table_function(table, i, function_out) &&
		    strcmp(function_out->name, name) == 0)
			return true;
	return false;
}

// The value at `pc` of the table whose offset the record holds at `field`, or -1. A table is a run
// of steps: a change of the value, zigzag-coded, and how many instructions that holds for.
static int32_t value_at(const struct go_table *table, const struct go_function *function,
			size_t field, uint64_t pc)
{
	uint32_t offset = u32_at(function->record, field);
	if (!offset)
		return -1;
	struct cursor cur = cursor_over(span_skip(table->steps, offset));
	uint32_t value = UINT32_MAX;
	for (uint64_t end = function->entry; end <= pc;) {
		uint32_t change = (uint32_t)cursor_varint(&cur);
		if (cur.fault || (change == 0 && end != function->entry))
			return -1;
		value += (change >> 1) ^ -(change & 1);
		end += cursor_varint(&cur) * table->instruction_size;
	}
	return (int32_t)value;
}

bool go_table_sp_delta(const struct go_table *table, const struct go_function *function,
		       uint64_t pc, int32_t *delta_out)
{
	*delta_out = value_at(table, function, SP_TABLE_AT, pc);
	return *delta_out >= 0;
}

// The record is followed by the offsets of its pcdata tables, and then by its funcdata.
static struct span funcdata(const struct go_table *table, const struct go_function *function,
			    size_t index)
{
	struct span record = function->record;
	size_t tail_at = table->layout->tail_at, size = table->entry_size;
	if (number_at(record, tail_at + 3, 1) <= index)
		return SPAN("");
	uint64_t funcdata_at = tail_at + 4 + 4 * (uint64_t)u32_at(record, PCDATA_COUNT_AT);
	funcdata_at += -funcdata_at % size;
	uint64_t data = number_at(record, funcdata_at + index * size, size);
	return data == UINT32_MAX ? SPAN("")
				  : elf_file_bytes_at(table->file, table->funcdata_base + data);
}

static struct span inline_tree(const struct go_table *table, const struct go_function *function)
{
	return u32_at(function->record, PCDATA_COUNT_AT) > PCDATA_INLINED_CALL
		       ? funcdata(table, function, table->layout->tree_funcdata)
		       : SPAN("");
}

bool go_table_find_wrapped(const struct go_table *table, const struct go_function *wrapper,
			   struct go_function *function_out)
{
	struct span offset = funcdata(table, wrapper, FUNCDATA_WRAPPED);
	return table->layout->has_offsets && offset.len &&
	       go_table_find(table, table->text + u32_at(offset, 0), function_out);
}

static struct source_frame position_at(const struct go_table *table,
				       const struct go_function *function, uint64_t pc)
{
	struct source_frame frame = {.file = ""};
	int32_t file = value_at(table, function, FILE_TABLE_AT, pc);
	int32_t line = value_at(table, function, LINE_TABLE_AT, pc);
	if (file >= 0 && line >= 0) {
		uint64_t unit = table->layout->has_parts ? u32_at(function->record, UNIT_AT) : 0;
		uint64_t entry = unit + (uint32_t)file;
		frame.file = string_at(table->files, u32_at(table->units, 4 * entry));
		frame.line = (uint32_t)line;
	}
	return frame;
}

void go_table_add_frames(const struct go_table *table, uint64_t pc, struct frame_list *list,
			 size_t i)
{
	const struct layout *layout = table->layout;
	struct go_function function;
	// C code that Go's linker has placed is listed too, but without tables.
	if (table->has_only_names || !go_table_find(table, pc, &function) ||
	    !u32_at(function.record, LINE_TABLE_AT))
		return;
	struct span tree = inline_tree(table, &function);
	size_t calls_at = layout->tail_at + 4U + 4 * PCDATA_INLINED_CALL;
	for (int depth = 0; tree.len && depth < MAX_INLINE_DEPTH; depth++) {
		int32_t index = value_at(table, &function, calls_at, pc);
		struct span call = span_skip(tree, (size_t)(uint32_t)index * layout->call_size);
		uint32_t parent_pc = u32_at(call, layout->call_parent_pc_at);
		if (index < 0 || call.len < layout->call_size ||
		    parent_pc >= function.end - function.entry)
			break;
		struct source_frame frame = position_at(table, &function, pc);
		frame.function = string_at(table->names, u32_at(call, layout->call_name_at));
		if (layout->call_start_line_at)
			frame.start_line = u32_at(call, layout->call_start_line_at);
		frame_list_add(list, i, frame);
		pc = function.entry + parent_pc;
	}
	struct source_frame frame = position_at(table, &function, pc);
	frame.function = function.name;
	if (layout->start_line_at)
		frame.start_line = u32_at(function.record, layout->start_line_at);
	frame_list_add(list, i, frame);
}

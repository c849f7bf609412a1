#include "object/dwarf/lines.h"

#include <dwarf.h>

#include "base/buffer.h"
#include "object/elf/elf_file.h"

static uint64_t read_number(const struct line_table *table, struct cursor *cur, size_t size)
{
	return elf_read_number(cur, size, table->sections->is_big_endian);
}

// A signed LEB128 number, in two's complement.
static uint64_t read_signed(struct cursor *cur)
{
	const uint8_t *start = cur->pos;
	uint64_t value = cursor_varint(cur);
	size_t bits = 7 * (size_t)(cur->pos - start);
	return bits && bits < 64 && (value >> (bits - 1)) ? value | UINT64_MAX << bits : value;
}

static const char *read_string(struct cursor *cur)
{
	size_t len = span_find_char(cursor_rest(cur), '\0');
	struct span text = cursor_take(cur, len == NOT_FOUND ? len : len + 1);
	return text.len ? text.data : "";
}

// Before DWARF 5, files and folders count from 1, and each list ends with an empty name.
static void read_old_lists(struct line_table *table, struct cursor *cur, const char *unit_folder)
{
	vec_push(&table->folders, (struct line_file){.name = unit_folder});
	for (const char *name; *(name = read_string(cur));)
		vec_push(&table->folders, (struct line_file){.name = name});
	vec_push(&table->files, (struct line_file){0});
	for (const char *name; *(name = read_string(cur));) {
		vec_push(&table->files, (struct line_file){name, cursor_varint(cur)});
		cursor_varint(cur); // Its time.
		cursor_varint(cur); // Its size.
	}
}

struct field {
	const char *text;
	uint64_t number;
};

static struct field read_field(const struct line_table *table, struct cursor *cur, uint64_t form)
{
	switch (form) {
	case DW_FORM_string:
		return (struct field){.text = read_string(cur)};
	case DW_FORM_line_strp:
	case DW_FORM_strp:
		return (struct field){
			.text = elf_string_at(form == DW_FORM_strp ? table->sections->strings
								   : table->sections->line_strings,
					      read_number(table, cur, table->offset_size))};
	case DW_FORM_udata:
		return (struct field){.number = cursor_varint(cur)};
	case DW_FORM_data1:
		return (struct field){.number = cursor_u8(cur)};
	case DW_FORM_data2:
		return (struct field){.number = read_number(table, cur, 2)};
	case DW_FORM_data4:
		return (struct field){.number = read_number(table, cur, 4)};
	case DW_FORM_data8:
		return (struct field){.number = read_number(table, cur, 8)};
	case DW_FORM_data16:
		cursor_take(cur, 16);
		break;
	case DW_FORM_block:
		cursor_take(cur, cursor_varint(cur));
		break;
	default:
		cursor_fail(cur, "a field has an unknown form");
	}
	return (struct field){0};
}

// Since DWARF 5, a list first describes the fields of its entries.
static void read_list(const struct line_table *table, struct cursor *cur, line_file_vec *list)
{
	uint8_t field_count = cursor_u8(cur);
	struct cursor description = *cur;
	for (int i = 0; i < 2 * field_count; i++)
		cursor_varint(cur);
	for (uint64_t left = cursor_varint(cur); left && field_count && !cur->fault; left--) {
		struct cursor fields = description;
		struct line_file entry = {0};
		for (int i = 0; i < field_count; i++) {
			uint64_t meaning = cursor_varint(&fields);
			struct field field = read_field(table, cur, cursor_varint(&fields));
			if (meaning == DW_LNCT_path)
				entry.name = field.text;
			else if (meaning == DW_LNCT_directory_index)
				entry.folder = field.number;
		}
		vec_push(list, entry);
	}
}

void line_table_init(struct line_table *table, const struct line_sections *sections,
		     uint64_t offset, const char *unit_folder)
{
	*table = (struct line_table){.sections = sections, .offset_size = 4};
	struct cursor cur = cursor_over(span_skip(sections->lines, offset));
	uint64_t length = read_number(table, &cur, 4);
	if (length == UINT32_MAX) {
		table->offset_size = 8;
		length = read_number(table, &cur, 8);
	}
	cur = cursor_over(cursor_take(&cur, length));
	uint64_t version = read_number(table, &cur, 2);
	if (version < 2 || version > 5)
		return;
	if (version == 5)
		cursor_take(&cur, 2); // The sizes of an address and of a segment selector.
	struct cursor header =
		cursor_over(cursor_take(&cur, read_number(table, &cur, table->offset_size)));

	table->instruction_size = cursor_u8(&header);
	cursor_take(&header, version >= 4 ? 2 : 1); // Operations per instruction, and is_stmt.
	table->line_base = (int8_t)cursor_u8(&header);
	table->line_range = cursor_u8(&header);
	table->opcode_base = cursor_u8(&header);
	table->operand_counts = cursor_take(&header, (uint64_t)table->opcode_base - 1);
	if (version == 5) {
		read_list(table, &header, &table->folders);
		read_list(table, &header, &table->files);
	} else {
		read_old_lists(table, &header, unit_folder);
	}
	if (!header.fault && table->line_range)
		table->program = cursor_rest(&cur);
}

void line_table_deinit(struct line_table *table)
{
	vec_deinit(&table->folders);
	vec_deinit(&table->files);
}

// The table is a program whose steps emit rows. A row holds until the next one's address.
struct machine {
	const struct line_table *table;
	const query_vec *queries;
	struct line_position *positions;

	uint64_t address;
	struct line_position position;
	struct line_position row; // The last one emitted; unknown at the start of a sequence.
	size_t next_query;	  // The first at or after that row.
};

static void start_sequence(struct machine *machine)
{
	machine->address = 0;
	machine->position = (struct line_position){.file = 1, .line = 1, .is_known = true};
	machine->row.is_known = false;
}

static inline void emit_row(struct machine *machine)
{
	const query_vec *queries = machine->queries;
	size_t next = machine->next_query;
	if (!machine->row.is_known)
		next = machine->address < machine->table->sections->code_start
			       ? queries->len
			       : queries_from(queries, machine->address);
	for (; queries_has_below(queries, next, machine->address); next++)
		if (!machine->positions[next].is_known)
			machine->positions[next] = machine->row;
	machine->next_query = next;
	machine->row = machine->position;
}

static void run_extended(struct machine *machine, struct span instruction)
{
	struct cursor cur = cursor_over(instruction);
	uint8_t opcode = cursor_u8(&cur);
	if (opcode == DW_LNE_set_address) {
		machine->address = read_number(machine->table, &cur, cursor_left(&cur));
	} else if (opcode == DW_LNE_end_sequence) {
		emit_row(machine);
		start_sequence(machine);
	}
}

static inline void run_standard(struct machine *machine, struct cursor *cur, uint8_t opcode)
{
	const struct line_table *table = machine->table;
	switch (opcode) {
	case 0:
		run_extended(machine, cursor_take(cur, cursor_varint(cur)));
		break;
	case DW_LNS_copy:
		emit_row(machine);
		break;
	case DW_LNS_advance_pc:
		machine->address += cursor_varint(cur) * table->instruction_size;
		break;
	case DW_LNS_advance_line:
		machine->position.line += (uint32_t)read_signed(cur);
		break;
	case DW_LNS_set_file:
		machine->position.file = (uint32_t)cursor_varint(cur);
		break;
	case DW_LNS_set_column:
		machine->position.column = (uint32_t)cursor_varint(cur);
		break;
	case DW_LNS_const_add_pc:
		machine->address += (uint64_t)((255 - table->opcode_base) / table->line_range) *
				    table->instruction_size;
		break;
	case DW_LNS_fixed_advance_pc:
		machine->address += read_number(table, cur, 2);
		break;
	default:
		for (uint8_t left = (uint8_t)table->operand_counts.data[opcode - 1]; left; left--)
			cursor_varint(cur);
	}
}

void line_table_find(const struct line_table *table, const query_vec *queries,
		     struct line_position *positions)
{
	struct machine machine = {.table = table, .queries = queries, .positions = positions};
	start_sequence(&machine);
	for (struct cursor cur = cursor_over(table->program); cursor_left(&cur);) {
		uint8_t opcode = cursor_u8(&cur);
		if (opcode < table->opcode_base) {
			run_standard(&machine, &cur, opcode);
			continue;
		}
		uint8_t step = opcode - table->opcode_base;
		machine.address += (uint64_t)(step / table->line_range) * table->instruction_size;
		machine.position.line += (uint32_t)(table->line_base + step % table->line_range);
		emit_row(&machine);
	}
}

// An absolute part starts the path anew.
static void add_part(struct buffer *path, const char *part)
{
	if (!part || !part[0])
		return;
	if (part[0] == '/')
		path->len = 0;
	else if (path->len && path->data[path->len - 1] != '/')
		buffer_add_char(path, '/');
	buffer_add_string(path, part);
}

const char *line_table_path(struct line_table *table, uint64_t file, struct arena *strings)
{
	if (file >= table->files.len || !table->files.items[file].name)
		return "";
	struct line_file *entry = &table->files.items[file];
	if (!entry->path) {
		CLEANUP(buffer_deinit) struct buffer path = {0};
		if (table->folders.len)
			add_part(&path, table->folders.items[0].name);
		if (entry->folder && entry->folder < table->folders.len)
			add_part(&path, table->folders.items[entry->folder].name);
		add_part(&path, entry->name);
		entry->path = arena_copy(strings, buffer_span(&path)).data;
	}
	return entry->path;
}

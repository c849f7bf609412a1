#include "object/dwarf/ranges.h"

static uint64_t read_address(const struct range_tables *tables, struct cursor *cur)
{
	return elf_read_number(cur, tables->address_size, tables->sections->is_big_endian);
}

// 0, as for a discarded function, if there is none.
static uint64_t address_at(const struct range_tables *tables, uint64_t index)
{
	struct cursor cur = cursor_over(span_skip(tables->addresses, index * tables->address_size));
	return read_address(tables, &cur);
}

// False if the attribute is of another class.
static bool address_of(const struct range_tables *tables, Dwarf_Attribute *attribute,
		       uint64_t *address_out)
{
	uint64_t index;
	switch (attribute->form) {
	case DW_FORM_addr:
		return elfutils.dwarf_formaddr(attribute, address_out) == 0;
	case DW_FORM_GNU_addr_index:
	case DW_FORM_addrx:
	case DW_FORM_addrx1 ... DW_FORM_addrx4:
		*address_out =
			dwarf_attribute_number(attribute, &index) ? address_at(tables, index) : 0;
		return true;
	default:
		return false;
	}
}

static uint64_t low_address(const struct range_tables *tables, Dwarf_Die *entry)
{
	Dwarf_Attribute low;
	uint64_t address;
	return elfutils.dwarf_attr(entry, DW_AT_low_pc, &low) && address_of(tables, &low, &address)
		       ? address
		       : 0;
}

static struct span from_base(struct span section, Dwarf_Die *unit, unsigned base_name)
{
	uint64_t base;
	return dwarf_entry_number(unit, base_name, &base) ? span_skip(section, base) : section;
}

struct range_tables range_tables_of(const struct range_sections *sections, Dwarf_Die *unit)
{
	struct range_tables tables = {.sections = sections};
	elfutils.dwarf_cu_info(unit->cu, &tables.version, NULL, NULL, NULL, NULL,
			       &tables.address_size, &tables.offset_size);
	bool is_old = tables.version < 5;
	tables.addresses = from_base(sections->addresses, unit,
				     is_old ? DW_AT_GNU_addr_base : DW_AT_addr_base);
	tables.lists = is_old ? sections->pairs : sections->lists;
	tables.indexed_lists = from_base(sections->lists, unit, DW_AT_rnglists_base);
	tables.base = low_address(&tables, unit);
	return tables;
}

void range_tables_split(struct range_tables *tables, Dwarf_Die *skeleton, struct span lists)
{
	if (tables->version < 5) {
		tables->lists = from_base(tables->lists, skeleton, DW_AT_GNU_ranges_base);
	} else if (lists.len) { // Before version 11, gcc left them in the program.
		size_t header_size = tables->offset_size == 8 ? 20 : 12;
		tables->lists = lists;
		tables->indexed_lists = span_skip(lists, header_size);
	}
}

static struct span find_list(const struct range_tables *tables, Dwarf_Die *entry)
{
	Dwarf_Attribute attribute;
	uint64_t number;
	if (!elfutils.dwarf_attr(entry, DW_AT_ranges, &attribute) ||
	    !dwarf_attribute_number(&attribute, &number))
		return SPAN("");
	if (attribute.form != DW_FORM_rnglistx)
		return span_skip(tables->lists, number);
	struct cursor cur =
		cursor_over(span_skip(tables->indexed_lists, number * tables->offset_size));
	uint64_t offset =
		elf_read_number(&cur, tables->offset_size, tables->sections->is_big_endian);
	return cur.fault ? SPAN("") : span_skip(tables->indexed_lists, offset);
}

struct ranges ranges_of(const struct range_tables *tables, Dwarf_Die *entry)
{
	struct ranges ranges = {.tables = tables, .base = tables->base};
	Dwarf_Attribute high;
	uint64_t size;
	ranges.has_single = elfutils.dwarf_attr(entry, DW_AT_high_pc, &high) != NULL;
	ranges.list = cursor_over(ranges.has_single ? SPAN("") : find_list(tables, entry));
	if (ranges.has_single) {
		ranges.start = low_address(tables, entry);
		if (!address_of(tables, &high, &ranges.end) && dwarf_attribute_number(&high, &size))
			ranges.end = ranges.start + size;
	}
	return ranges;
}

// Before DWARF 5, a list is of pairs: two offsets from the base, or all ones and a new base.
static bool read_pair(struct ranges *ranges)
{
	uint64_t first = read_address(ranges->tables, &ranges->list);
	uint64_t second = read_address(ranges->tables, &ranges->list);
	if (first == (ranges->tables->address_size == 4 ? UINT32_MAX : UINT64_MAX)) {
		ranges->base = second;
	} else {
		ranges->start = ranges->base + first;
		ranges->end = ranges->base + second;
	}
	return first || second;
}

static bool read_item(struct ranges *ranges)
{
	const struct range_tables *tables = ranges->tables;
	struct cursor *cur = &ranges->list;
	switch (cursor_u8(cur)) {
	case DW_RLE_base_addressx:
		ranges->base = address_at(tables, cursor_varint(cur));
		return true;
	case DW_RLE_base_address:
		ranges->base = read_address(tables, cur);
		return true;
	case DW_RLE_offset_pair:
		ranges->start = ranges->base + cursor_varint(cur);
		ranges->end = ranges->base + cursor_varint(cur);
		return true;
	case DW_RLE_startx_endx:
		ranges->start = address_at(tables, cursor_varint(cur));
		ranges->end = address_at(tables, cursor_varint(cur));
		return true;
	case DW_RLE_startx_length:
		ranges->start = address_at(tables, cursor_varint(cur));
		ranges->end = ranges->start + cursor_varint(cur);
		return true;
	case DW_RLE_start_end:
		ranges->start = read_address(tables, cur);
		ranges->end = read_address(tables, cur);
		return true;
	case DW_RLE_start_length:
		ranges->start = read_address(tables, cur);
		ranges->end = ranges->start + cursor_varint(cur);
		return true;
	default:
		return false;
	}
}

static bool holds_code(const struct ranges *ranges)
{
	return ranges->start >= ranges->tables->sections->code_start && ranges->start < ranges->end;
}

bool ranges_next(struct ranges *ranges)
{
	if (ranges->has_single) {
		ranges->has_single = false;
		return holds_code(ranges);
	}
	while (cursor_left(&ranges->list)) {
		ranges->start = ranges->end = 0;
		bool goes_on = ranges->tables->version < 5 ? read_pair(ranges) : read_item(ranges);
		if (!goes_on || ranges->list.fault)
			return false;
		if (holds_code(ranges))
			return true;
	}
	return false;
}

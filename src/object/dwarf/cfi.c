#include "object/dwarf/cfi.h"

#include <dwarf.h>

#include "base/cursor.h"

enum { INDEX_ENTRY_SIZE = 8 };

struct cfi_table {
	struct elf_file *file, *debug;
	Dwarf_CFI *eh_frame;

	// Few files need .debug_frame, so it is opened when .eh_frame first has no answer.
	bool has_tried_debug_frame;
	Dwarf *dwarf;
	Dwarf_CFI *debug_frame;

	// From .eh_frame_hdr: sorted pairs of a function and its entry, as offsets from the base.
	struct span index;
	uint64_t index_base;
};

// Every linker writes the index in the one encoding that is read here.
static void read_index(struct cfi_table *table)
{
	GElf_Phdr segment = {0};
	for (int i = 0; segment.p_type != PT_GNU_EH_FRAME; i++)
		if (!elfutils.gelf_getphdr(table->file->elf, i, &segment))
			return;
	struct cursor cur = cursor_over(elf_file_bytes_at(table->file, segment.p_vaddr));
	if (cursor_u8(&cur) != 1 || (cursor_u8(&cur) & 7) != DW_EH_PE_udata4 ||
	    cursor_u8(&cur) != DW_EH_PE_udata4 ||
	    cursor_u8(&cur) != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		return;
	cursor_u32(&cur); // Where .eh_frame is.
	uint64_t count = cursor_u32(&cur);
	table->index = cursor_take(&cur, count * INDEX_ENTRY_SIZE);
	table->index_base = segment.p_vaddr;
}

struct cfi_table *cfi_table_open(struct elf_file *file, struct elf_file *debug)
{
	struct cfi_table *table = NEW(struct cfi_table);
	table->file = file;
	table->debug = debug;
	table->eh_frame = elfutils.dwarf_getcfi_elf(file->elf);
	read_index(table);
	return table;
}

void cfi_table_close(struct cfi_table *table)
{
	if (!table)
		return;
	elfutils.dwarf_cfi_end(table->eh_frame);
	elfutils.dwarf_end(table->dwarf);
	free(table);
}

static void open_debug_frame(struct cfi_table *table)
{
	// libdw would unpack all of these, which can take seconds.
	static const char *const unused[] = {
		".debug_info",	 ".debug_abbrev",   ".debug_line",  ".debug_str",
		".debug_loc",	 ".debug_loclists", ".debug_macro", ".debug_types",
		".debug_ranges", ".debug_rnglists", ".debug_addr",
	};
	table->has_tried_debug_frame = true;
	if (!elf_file_section(table->debug, ".debug_frame").bytes.len)
		return;
	for (size_t i = 0; i < ARRAY_LEN(unused); i++)
		elf_file_hide_section(table->debug, unused[i]);
	table->dwarf = elfutils.dwarf_begin_elf(table->debug->elf, DWARF_C_READ, NULL);
	table->debug_frame = table->dwarf ? elfutils.dwarf_getcfi(table->dwarf) : NULL;
}

// The caller frees the result.
static Dwarf_Frame *find_frame(struct cfi_table *table, uint64_t address)
{
	Dwarf_Frame *frame;
	if (table->eh_frame && elfutils.dwarf_cfi_addrframe(table->eh_frame, address, &frame) == 0)
		return frame;
	if (!table->has_tried_debug_frame)
		open_debug_frame(table);
	if (table->debug_frame &&
	    elfutils.dwarf_cfi_addrframe(table->debug_frame, address, &frame) == 0)
		return frame;
	return NULL;
}

static bool set_sum(struct cfi_rule *rule, uint64_t base, uint64_t offset)
{
	rule->base = (uint8_t)base;
	rule->offset = (int32_t)offset;
	return rule->base == base && rule->offset == (int64_t)offset;
}

// libdw gives every rule as an expression. Nearly all are a plain sum.
static bool simplify(const Dwarf_Op *ops, size_t len, struct cfi_rule *rule)
{
	if (len == 1 && ops[0].atom == DW_OP_regx) {
		rule->is_address = false;
		return set_sum(rule, ops[0].number, 0);
	}
	if (len == 1 && ops[0].atom == DW_OP_bregx)
		return set_sum(rule, ops[0].number, ops[0].number2);
	if (len == 0 || ops[0].atom != DW_OP_call_frame_cfa)
		return false;
	if (len == 2 && ops[1].atom == DW_OP_plus_uconst)
		return set_sum(rule, CFI_CFA, ops[1].number);
	return len == 1 && set_sum(rule, CFI_CFA, 0);
}

static struct cfi_rule make_rule(const Dwarf_Op *ops, size_t len, struct arena *arena)
{
	struct cfi_rule rule = {.is_address = ops[len - 1].atom != DW_OP_stack_value};
	len -= !rule.is_address;
	if (!simplify(ops, len, &rule)) {
		rule.expression = memcpy(arena_alloc(arena, (len + 1) * sizeof(*ops)), ops,
					 len * sizeof(*ops));
		rule.expression_len = len;
	}
	return rule;
}

static bool read_register_rules(Dwarf_Frame *frame, uint8_t register_count, struct arena *arena,
				struct cfi_row *row)
{
	struct cfi_rule rules[UINT8_MAX];
	for (uint8_t number = 0; number < register_count; number++) {
		Dwarf_Op room[3], *ops;
		size_t len;
		if (elfutils.dwarf_frame_register(frame, number, room, &ops, &len) != 0)
			return false;
		if (len) {
			rules[row->rule_count] = make_rule(ops, len, arena);
			rules[row->rule_count++].target = number;
		} else if (ops && number == row->return_register) { // It is marked as undefined.
			row->is_outermost = true;
		}
	}
	size_t size = row->rule_count * sizeof(*rules);
	row->rules = size ? memcpy(arena_alloc(arena, size), rules, size) : NULL;
	return true;
}

bool cfi_table_find_row(struct cfi_table *table, uint64_t address, uint8_t register_count,
			struct arena *arena, struct cfi_row *row_out)
{
	AUTO_FREE Dwarf_Frame *frame = find_frame(table, address);
	if (!frame)
		return false;
	*row_out = (struct cfi_row){0};
	int return_register =
		elfutils.dwarf_frame_info(frame, NULL, NULL, &row_out->is_signal_frame);
	Dwarf_Op *ops;
	size_t len;
	if (return_register < 0 || return_register >= register_count ||
	    elfutils.dwarf_frame_cfa(frame, &ops, &len) != 0 || len == 0)
		return false;
	row_out->return_register = (uint8_t)return_register;
	row_out->cfa = make_rule(ops, len, arena);
	row_out->cfa.is_address = false;
	return read_register_rules(frame, register_count, arena, row_out);
}

static uint64_t function_start(const struct cfi_table *table, size_t i)
{
	struct cursor cur = cursor_over(span_skip(table->index, i * INDEX_ENTRY_SIZE));
	return table->index_base + (uint64_t)(int32_t)cursor_u32(&cur);
}

bool cfi_table_find_function(const struct cfi_table *table, uint64_t address, uint64_t *start_out,
			     uint64_t *limit_out)
{
	size_t count = table->index.len / INDEX_ENTRY_SIZE, next = 0;
	for (size_t high = count; next < high;) {
		size_t middle = next + (high - next) / 2;
		if (function_start(table, middle) <= address)
			next = middle + 1;
		else
			high = middle;
	}
	if (next == 0)
		return false;
	*start_out = function_start(table, next - 1);
	*limit_out = next < count ? function_start(table, next)
				  : address + elf_file_bytes_at(table->file, address).len;
	return true;
}

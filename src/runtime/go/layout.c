#include "runtime/go/layout.h"

#include "object/go/module.h"
#include "object/go/types.h"

enum { OLDEST_MINOR = 19, NEWEST_MINOR = 26, MAX_CODE_SIZE = 8192, MAX_M_SIZE = 1 << 16 };

enum opcode { LOAD = 0x8b, LOAD_ADDRESS = 0x8d };

struct program {
	const struct elf_file *file;
	const struct go_table *table;
};

// Such as "go1.22.3". Empty before Go 1.18, which put it elsewhere.
static struct span read_version(struct elf_file *file)
{
	enum { FLAGS_AT = 15, IS_INLINE = 2, HEADER_SIZE = 32, MAX_LEN = 64 };
	struct cursor cur = cursor_over(elf_file_section(file, ".go.buildinfo").bytes);
	struct span header = cursor_take(&cur, HEADER_SIZE);
	if (cur.fault || !(header.data[FLAGS_AT] & IS_INLINE))
		return SPAN("");
	struct span text = span_head(cursor_take(&cur, cursor_varint(&cur)), MAX_LEN);
	size_t len = 0;
	while (len < text.len && text.data[len] >= ' ' && text.data[len] <= '~')
		len++;
	return span_head(text, len);
}

// The addresses that a function's instructions of one kind name, relative to themselves. The code
// is not decoded, so a few may be false.
static u64_vec find_references(struct program program, const char *name, enum opcode opcode)
{
	enum { SIZE = 7, WIDE = 0x48, HIGH_REGISTER = 4, REGISTER = 0x38, RELATIVE = 5 };
	u64_vec found = {0};
	struct go_function function;
	if (!go_table_find_named(program.table, name, &function))
		return found;
	struct span code = span_head(elf_file_bytes_at(program.file, function.entry),
				     MIN(function.end - function.entry, MAX_CODE_SIZE));
	for (size_t at = 0; at + SIZE <= code.len; at++) {
		struct cursor cur = cursor_over(span_skip(code, at));
		if ((cursor_u8(&cur) & ~HIGH_REGISTER) == WIDE && cursor_u8(&cur) == opcode &&
		    (cursor_u8(&cur) & ~REGISTER) == RELATIVE)
			vec_push(&found,
				 function.entry + at + SIZE + (uint64_t)(int32_t)cursor_u32(&cur));
	}
	return found;
}

static bool contains(const u64_vec *addresses, uint64_t address)
{
	vec_for_each (each, addresses)
		if (*each == address)
			return true;
	return false;
}

// To append to a slice, all of its three words are loaded.
static uint64_t find_allgs(struct program program)
{
	CLEANUP(vec_deinit) u64_vec loads = find_references(program, "runtime.allgadd", LOAD);
	vec_for_each (address, &loads)
		if (contains(&loads, *address + 8) && contains(&loads, *address + 16))
			return *address;
	return 0;
}

// A new thread loads the head of the list, and then replaces it through a pointer.
static uint64_t find_allm(struct program program)
{
	const char *name = "runtime.mcommoninit";
	CLEANUP(vec_deinit) u64_vec loads = find_references(program, name, LOAD);
	CLEANUP(vec_deinit) u64_vec pointers = find_references(program, name, LOAD_ADDRESS);
	vec_for_each (address, &loads)
		if (contains(&pointers, *address))
			return *address;
	return 0;
}

static uint64_t find_g_type(struct program program)
{
	CLEANUP(vec_deinit) u64_vec types = find_references(program, "runtime.malg", LOAD_ADDRESS);
	vec_for_each (type, &types)
		if (go_type_field(program.file, *type, "goid", &(struct go_field){0}))
			return *type;
	return 0;
}

// Returns false if there is no text of a wait reason's size.
static bool read_string(const struct elf_file *file, uint64_t address, struct span *text_out)
{
	enum { MAX_LEN = 48 };
	struct cursor cur = cursor_over(elf_file_bytes_at(file, address + 8));
	uint64_t len = cursor_u64(&cur);
	if (!len || len > MAX_LEN)
		return false;
	*text_out = span_head(elf_file_bytes_at(file, go_module_pointer(file, address)), len);
	return text_out->len == len;
}

// They are numbered anew in most versions, but the first two have stayed.
static bool read_wait_reasons(struct program program, struct span *reasons)
{
	enum { STRING_SIZE = 16 };
	static const char *const users[] = {"runtime.goroutineheader", "runtime.waitReason.String"};
	for (size_t user = 0; user < ARRAY_LEN(users); user++) {
		CLEANUP(vec_deinit)
		u64_vec arrays = find_references(program, users[user], LOAD_ADDRESS);
		vec_for_each (array, &arrays) {
			struct span text;
			if (!read_string(program.file, *array + STRING_SIZE, &text) ||
			    !span_is(text, "GC assist marking"))
				continue;
			for (size_t i = 0; i < GO_MAX_WAIT_REASONS; i++)
				reasons[i] =
					read_string(program.file, *array + i * STRING_SIZE, &text)
						? text
						: SPAN("waiting");
			return true;
		}
	}
	return false;
}

struct wanted_field {
	const char *name, *member; // The second is for a field of a field.
	size_t size;
	uint32_t *offset;
};

// Returns the name of one that is missing or has changed, or NULL.
static const char *read_fields(const struct elf_file *file, uint64_t type, uint64_t max_size,
			       const struct wanted_field *fields, size_t count)
{
	uint64_t size = go_type_size(file, type);
	for (const struct wanted_field *wanted = fields; wanted < fields + count; wanted++) {
		struct go_field field, member = {0};
		if (!go_type_field(file, type, wanted->name, &field) ||
		    (wanted->member && !go_type_field(file, field.type, wanted->member, &member)))
			return wanted->name;
		uint64_t offset = field.offset + member.offset;
		if (go_type_size(file, wanted->member ? member.type : field.type) != wanted->size ||
		    size > max_size || offset > size || offset + wanted->size > size)
			return wanted->name;
		*wanted->offset = (uint32_t)offset;
	}
	return NULL;
}

static const char *read_types(const struct elf_file *file, uint64_t g, struct go_layout *layout)
{
	const struct wanted_field of_g[] = {
		{"stack", "lo", 8, &layout->g.stack_low},
		{"stack", "hi", 8, &layout->g.stack_high},
		{"m", NULL, 8, &layout->g.m},
		{"sched", "sp", 8, &layout->g.sp},
		{"sched", "pc", 8, &layout->g.pc},
		{"atomicstatus", NULL, 4, &layout->g.status},
		{"goid", NULL, 8, &layout->g.id},
		{"waitreason", NULL, 1, &layout->g.wait_reason},
		{"trackingSeq", NULL, 1, &layout->g.runs},
		{"gopc", NULL, 8, &layout->g.go_statement},
		{"startpc", NULL, 8, &layout->g.start},
		{"labels", NULL, 8, &layout->g.labels},
	};
	const struct wanted_field of_m[] = {
		{"procid", NULL, 8, &layout->m.tid},
		{"curg", NULL, 8, &layout->m.goroutine},
		{"alllink", NULL, 8, &layout->m.next},
	};
	const char *missing = read_fields(file, g, GO_MAX_G_SIZE, of_g, ARRAY_LEN(of_g));
	if (missing)
		return missing;
	layout->g.size = (uint32_t)go_type_size(file, g);
	struct go_field m = {0};
	go_type_field(file, g, "m", &m);
	return read_fields(file, go_type_element(file, m.type), MAX_M_SIZE, of_m, ARRAY_LEN(of_m));
}

// Returns what could not be found, or NULL.
static const char *read_parts(struct program program, struct go_layout *layout)
{
	layout->allgs = find_allgs(program);
	if (!layout->allgs)
		return "allgs";
	layout->allm = find_allm(program);
	if (!layout->allm)
		return "allm";
	if (!read_wait_reasons(program, layout->wait_reasons))
		return "waitReasonStrings";
	uint64_t g = find_g_type(program);
	return g ? read_types(program.file, g, layout) : "g";
}

struct error *go_layout_read(struct elf_file *file, const struct go_table *table,
			     struct go_layout *layout)
{
	struct span version = read_version(file), rest = version;
	uint64_t minor;
	if (!span_strip_prefix(&rest, "go1.") || !span_take_u64(&rest, 10, &minor) ||
	    minor < OLDEST_MINOR || minor > NEWEST_MINOR)
		return error_new(
			"%.*s is not among the known versions, Go 1.%d to 1.%d, so its threads show and not its goroutines",
			SPAN_ARG(version.len ? version : SPAN("a Go older than 1.18")),
			OLDEST_MINOR, NEWEST_MINOR);
	layout->minor_version = (unsigned)minor;
	const char *missing = read_parts((struct program){file, table}, layout);
	return missing ? error_new(
				 "%.*s has an unknown layout, without %s, so its threads show and not its goroutines",
				 SPAN_ARG(version), missing)
		       : NULL;
}

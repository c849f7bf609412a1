#include "target/core/dump.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>

#include "base/sort.h"

// Offsets in the kernel's elf_prstatus, elf_prpsinfo and siginfo_t.
enum { STATUS_SIGNAL = 12, STATUS_TID = 32, STATUS_REGISTERS = 112 };
enum { PROCESS_PID = 24, PROCESS_NAME = 40, PROCESS_NAME_SIZE = 16 };
enum { SIGNAL_CODE = 8, SIGNAL_ADDRESS = 16 };

// The start of its user_regs_struct.
struct saved_registers {
	uint64_t r15, r14, r13, r12, rbp, rbx, r11, r10, r9, r8, rax, rcx, rdx, rsi, rdi;
	uint64_t orig_rax, rip, cs, eflags, rsp, ss, fs_base;
};

// The kernel's own results of a call that is to be restarted.
enum { FIRST_RESTART = 512, LAST_RESTART = 516 };

void core_dump_deinit(struct core_dump *dump)
{
	vec_deinit(&dump->threads);
	vec_deinit(&dump->segments);
	vec_deinit(&dump->mappings);
}

static bool copy_at(struct span bytes, uint64_t offset, void *out, size_t size)
{
	bytes = span_skip(bytes, offset);
	if (bytes.len >= size)
		memcpy(out, bytes.data, size);
	return bytes.len >= size;
}

// 0 if it lies outside.
static uint64_t number_at(struct span bytes, uint64_t offset, size_t size)
{
	struct cursor cur = cursor_over(span_skip(bytes, offset));
	return cursor_uint(&cur, size);
}

static struct span up_to_nul(struct span text)
{
	return span_head(text, span_find_char(text, '\0'));
}

// The others are from a debugger that has stopped the process.
static bool dumps_core(uint64_t signal)
{
	static const int signals[] = {SIGQUIT, SIGILL,	SIGTRAP, SIGABRT, SIGBUS,
				      SIGFPE,  SIGSEGV, SIGXCPU, SIGXFSZ, SIGSYS};
	for (size_t i = 0; i < ARRAY_LEN(signals); i++)
		if (signal == (uint64_t)signals[i])
			return true;
	return false;
}

// To be dumped, a thread that sleeps is woken, which interrupts its call. A short sleep can also
// time out before the thread gets a CPU to stop on, as those of the GIL's waiters often do.
static bool ends_sleep(uint64_t failure)
{
	return failure == EINTR || failure == ETIMEDOUT ||
	       (failure >= FIRST_RESTART && failure <= LAST_RESTART);
}

static void read_thread(struct core_dump *dump, struct span note)
{
	struct saved_registers r;
	if (!copy_at(note, STATUS_REGISTERS, &r, sizeof(r)))
		return;
	uint64_t signal = number_at(note, STATUS_SIGNAL, 2);
	if (!dump->threads.len && dumps_core(signal))
		dump->signal.number = (int)signal;
	bool has_slept = (int64_t)r.orig_rax >= 0 && ends_sleep(-r.rax);
	struct task_call call = {has_slept ? (int64_t)r.orig_rax : NO_SYSCALL,
				 {r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9}};
	call.registers = (struct registers){
		.values = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8, r.r9,
			   r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip},
		.known = (1U << REGISTER_COUNT) - 1,
	};
	vec_push(&dump->threads, {(pid_t)number_at(note, STATUS_TID, 4), call, r.fs_base});
}

// Only a fault has an address, and not a signal that a process has sent.
static void read_signal(struct core_signal *signal, struct span note)
{
	int number = (int)number_at(note, 0, 4), code = (int)number_at(note, SIGNAL_CODE, 4);
	signal->has_address = number == signal->number && (number == SIGSEGV || number == SIGBUS) &&
			      code > 0 && code != SI_KERNEL;
	signal->address = number_at(note, SIGNAL_ADDRESS, 8);
}

static void read_auxiliary_vector(struct core_dump *dump, struct span note)
{
	for (struct cursor cur = cursor_over(note); cursor_left(&cur);) {
		uint64_t key = cursor_u64(&cur), value = cursor_u64(&cur);
		if (key == AT_ENTRY)
			dump->entry = value;
		else if (key == AT_SYSINFO_EHDR)
			dump->vdso = value;
	}
}

// A count, the unit of offsets, so many ranges, and then their paths.
static void read_mappings(struct core_dump *dump, struct span note)
{
	enum { RANGE_SIZE = 24 };
	struct cursor cur = cursor_over(note);
	uint64_t count = cursor_u64(&cur), unit = cursor_u64(&cur);
	struct cursor ranges = cursor_over(cursor_take(&cur, MIN(count, note.len) * RANGE_SIZE));
	for (struct span paths = cursor_rest(&cur), path;
	     cursor_left(&ranges) && span_next_field(&paths, '\0', &path);) {
		struct load_range range;
		range.start = cursor_u64(&ranges);
		range.limit = cursor_u64(&ranges);
		range.offset = cursor_u64(&ranges) * unit;
		if (range.start < range.limit)
			vec_push(&dump->mappings, {range, path});
	}
}

static void read_note(struct core_dump *dump, uint32_t type, struct span note)
{
	if (type == NT_PRSTATUS) {
		read_thread(dump, note);
	} else if (type == NT_SIGINFO && dump->threads.len == 1) {
		read_signal(&dump->signal, note);
	} else if (type == NT_PRPSINFO) {
		dump->pid = (pid_t)number_at(note, PROCESS_PID, 4);
		dump->name = up_to_nul(span_head(span_skip(note, PROCESS_NAME), PROCESS_NAME_SIZE));
	} else if (type == NT_AUXV) {
		read_auxiliary_vector(dump, note);
	} else if (type == NT_FILE) {
		read_mappings(dump, note);
	}
}

static void read_notes(struct core_dump *dump, struct span notes)
{
	for (struct cursor cur = cursor_over(notes); cursor_left(&cur);) {
		uint32_t owner_size = cursor_u32(&cur), size = cursor_u32(&cur);
		uint32_t type = cursor_u32(&cur);
		struct span owner = up_to_nul(cursor_take(&cur, owner_size));
		cursor_take(&cur, -owner_size % 4);
		struct span note = cursor_take(&cur, size);
		if (!cur.fault && span_is(owner, "CORE"))
			read_note(dump, type, note);
		cursor_take(&cur, -size % 4);
	}
}

static void read_segments(struct core_dump *dump, struct span file, const Elf64_Ehdr *header)
{
	uint64_t count = header->e_phnum, notes_end = 0;
	// A greater count is in a section header, at the very end. Without that, the table is taken
	// to end where the notes begin.
	Elf64_Shdr section;
	Elf64_Phdr segment;
	if (count == PN_XNUM && copy_at(file, header->e_shoff, &section, sizeof(section)))
		count = section.sh_info;
	else if (count == PN_XNUM && copy_at(file, header->e_phoff, &segment, sizeof(segment)))
		count = (segment.p_offset - header->e_phoff) / sizeof(segment);
	struct span table = span_skip(file, header->e_phoff);
	dump->whole_size = MAX(file.len, header->e_phoff + count * sizeof(segment));
	for (size_t i = 0;
	     i < count && copy_at(table, i * sizeof(segment), &segment, sizeof(segment)); i++) {
		struct span bytes = span_head(span_skip(file, segment.p_offset), segment.p_filesz);
		uint64_t limit = segment.p_vaddr + segment.p_memsz;
		if (segment.p_filesz)
			dump->whole_size =
				MAX(dump->whole_size, segment.p_offset + segment.p_filesz);
		if (segment.p_type == PT_NOTE && bytes.len && segment.p_offset >= notes_end) {
			read_notes(dump, bytes);
			notes_end = segment.p_offset + bytes.len;
		} else if (segment.p_type == PT_LOAD && segment.p_vaddr < limit) {
			vec_push(&dump->segments,
				 {segment.p_vaddr, limit, segment.p_filesz,
				  span_head(bytes, segment.p_memsz), segment.p_flags & PF_X});
		}
	}
}

// Segments and mappings both begin with their start and their limit.
static uint64_t start_of(const void *item, UNUSED void *context)
{
	return *(const uint64_t *)item;
}

static int compare_with_range(const void *address, const void *item)
{
	uint64_t at = *(const uint64_t *)address;
	const uint64_t *range = item;
	return at < range[0] ? -1 : at >= range[1];
}

struct error *core_dump_parse(struct core_dump *dump, struct span file)
{
	*dump = (struct core_dump){.size = file.len};
	Elf64_Ehdr header;
	if (!copy_at(file, 0, &header, sizeof(header)))
		return error_new("the core is truncated within its header");
	if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_X86_64)
		return error_new("the core is of no 64-bit " ARCH_NAME
				 " program, and only those can be read");
	read_segments(dump, file, &header);
	vec_sort_by(&dump->segments, NULL, {.number = start_of});
	vec_sort_by(&dump->mappings, NULL, {.number = start_of});
	if (dump->threads.len)
		return NULL;
	if (dump->size < dump->whole_size)
		return error_new("the core is truncated to %" PRIu64 " of %" PRIu64
				 " bytes, and the registers of its threads were in the rest",
				 dump->size, dump->whole_size);
	return error_new("the core has no threads");
}

#define FIND(vec, address)                                                                         \
	((vec)->len ? bsearch(&(address), (vec)->items, (vec)->len, VEC_ITEM_SIZE(vec),            \
			      compare_with_range)                                                  \
		    : NULL)

const struct core_segment *core_dump_find_segment(const struct core_dump *dump, uint64_t address)
{
	return FIND(&dump->segments, address);
}

const struct core_mapping *core_dump_find_mapping(const struct core_dump *dump, uint64_t address)
{
	return FIND(&dump->mappings, address);
}

struct span core_dump_bytes_at(const struct core_dump *dump, uint64_t address)
{
	const struct core_segment *segment = core_dump_find_segment(dump, address);
	return segment ? span_skip(segment->bytes, address - segment->start) : SPAN("");
}

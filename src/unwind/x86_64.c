#include "base/cursor.h"
#include "unwind/arch.h"

// clang-format off
enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15, RIP };
// clang-format on

enum {
	CALL_RELATIVE = 0xe8,
	JUMP_RELATIVE = 0xe9,
	JUMP_SHORT = 0xeb,
	INDIRECT = 0xff, // A call or a jump, as its next byte says.
	INDIRECT_CALL = 2,
	INDIRECT_JUMP = 4,
	PROLOGUE_SIZE = 96,
};

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define PUSH_RBP "\x55"
#define MOV_RSP_TO_RBP "\x48\x89\xe5"
#define MOV_RSP_TO_RBP_REVERSED "\x48\x8b\xec" // The same, as some JIT compilers encode it.
#define RET "\xc3"
#define SYSCALL "\x0f\x05"
#define RT_SIGRETURN "\x48\xc7\xc0\x0f\0\0\0" SYSCALL

// In the order of perf's numbers. The flags and segments between the two runs are of no use.
static const uint8_t perf_low[] = {RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP, RIP};
enum { PERF_R8 = 16, PERF_END = 24 };

uint64_t registers_perf_mask(void)
{
	return ((1U << ARRAY_LEN(perf_low)) - 1) | ((1U << PERF_END) - (1U << PERF_R8));
}

struct registers registers_from_perf(uint64_t mask, struct span values)
{
	struct registers registers = {0};
	struct cursor cur = cursor_over(values);
	for (unsigned bit = 0; bit < PERF_END && cursor_left(&cur) >= WORD_SIZE; bit++) {
		if (!(mask >> bit & 1))
			continue;
		uint64_t value = cursor_u64(&cur);
		if (bit < ARRAY_LEN(perf_low))
			registers_set(&registers, perf_low[bit], value);
		else if (bit >= PERF_R8)
			registers_set(&registers, R8 + bit - PERF_R8, value);
	}
	return registers;
}

bool arch_runs(const struct elf_file *file)
{
	return file->header.e_machine == EM_X86_64 && file->header.e_ident[EI_CLASS] == ELFCLASS64;
}

const uint64_t arch_preserved_registers =
	1 << RBX | 1 << RBP | 1 << R12 | 1 << R13 | 1 << R14 | 1 << R15;

// clang-format off
#define SAVED(number, at) {.target = (number), .base = CFI_CFA, .is_address = true, .offset = (at)}
#define ROW(from, distance, saved, count) \
	.cfa = {.base = (from), .offset = (distance)}, .rules = (saved), .rule_count = (count), \
	.return_register = RIP
// clang-format on

static const struct cfi_rule linkage[] = {SAVED(RIP, -8), SAVED(RBP, -16)};

// Where the kernel's ucontext has them.
static const struct cfi_rule signal_context[] = {
	SAVED(R12, 72),	 SAVED(R13, 80),  SAVED(R14, 88),  SAVED(R15, 96),
	SAVED(RBP, 120), SAVED(RBX, 128), SAVED(RSP, 160), SAVED(RIP, 168),
};

const struct frame_rule arch_frame_pointer_rule = {{ROW(RBP, 16, linkage, 2)}, RULE_NO_TABLE};
const struct frame_rule arch_frameless_rule = {{ROW(RSP, 8, linkage, 1)}, RULE_NO_TABLE};
static const struct frame_rule pushed_rule = {{ROW(RSP, 16, linkage, 2)}, RULE_NO_TABLE};
static const struct frame_rule new_thread_rule = {{.is_outermost = true}, RULE_NO_TABLE};
// Like a signal's, its address is one that no call has left.
static const struct frame_rule context_rule = {{.is_outermost = true, .is_signal_frame = true},
					       RULE_TABLE};
static const struct frame_rule signal_rule = {
	{ROW(RSP, 0, signal_context, ARRAY_LEN(signal_context)), .is_signal_frame = true},
	RULE_TABLE,
};

struct cfi_row arch_sized_row(int32_t frame_size)
{
	int32_t distance = (int32_t)((uint32_t)frame_size + WORD_SIZE);
	return (struct cfi_row){ROW(RSP, distance, linkage, frame_size ? 2 : 1)};
}

static bool starts_with(struct span code, struct span bytes)
{
	return span_equal(span_head(code, bytes.len), bytes);
}

// The C library leaves the instructions after clone without a table, since two threads run them.
static bool is_new_thread(struct code_window code, const struct registers *registers)
{
	return registers_has(registers, RAX) && registers->values[RAX] == 0 &&
	       span_contains(code.before, SYSCALL) &&
	       (span_find(code.before, SPAN("\xb8\x38\0\0\0")) != NOT_FOUND ||
		span_find(code.before, SPAN("\xb8\xb3\x01\0\0")) != NOT_FOUND);
}

// Where glibc's makecontext has a coroutine return to: mov %rbx, %rsp; mov (%rsp), %rdi
static bool is_end_of_context(struct span code)
{
	span_strip_prefix(&code, ENDBR64);
	return span_starts_with(code, "\x48\x89\xdc\x48\x8b\x3c\x24");
}

const struct frame_rule *arch_rule_from_code(struct code_window code, bool was_interrupted,
					     const struct registers *registers)
{
	if (starts_with(code.after, SPAN(RT_SIGRETURN)))
		return &signal_rule;
	if (!was_interrupted)
		return is_end_of_context(code.after) ? &context_rule : NULL;
	// While the kernel is at work on that call, the thread stands just beyond its table.
	struct span last = span_skip(
		code.before, code.before.len - MIN(code.before.len, SPAN(RT_SIGRETURN).len));
	if (span_equal(last, SPAN(RT_SIGRETURN)))
		return &signal_rule;
	if (is_new_thread(code, registers))
		return &new_thread_rule;
	span_strip_prefix(&code.after, ENDBR64);
	bool is_at_push = span_strip_prefix(&code.after, PUSH_RBP);
	if (arch_sets_frame_pointer(span_head(code.after, strlen(MOV_RSP_TO_RBP))))
		return is_at_push ? &arch_frameless_rule : &pushed_rule;
	return !is_at_push && span_starts_with(code.after, RET) ? &arch_frameless_rule : NULL;
}

bool arch_sets_frame_pointer(struct span code)
{
	return span_contains(code, MOV_RSP_TO_RBP) || span_contains(code, MOV_RSP_TO_RBP_REVERSED);
}

uint64_t arch_reserved_bytes(struct span function)
{
	struct span before, rest;
	if (!span_cut(span_head(function, PROLOGUE_SIZE), MOV_RSP_TO_RBP, &before, &rest))
		return 0;
	for (; rest.len; rest = span_skip(rest, 1)) {
		struct cursor operand = cursor_over(span_skip(rest, 3));
		if (span_starts_with(rest, "\x48\x83\xec")) // sub $BYTE, %rsp
			return cursor_u8(&operand) & INT8_MAX;
		if (span_starts_with(rest, "\x48\x81\xec"))
			return cursor_u32(&operand);
	}
	return 0;
}

// `code` starts with an operand of `size` bytes, which ends the instruction and is relative to
// that.
static struct branch relative(enum branch_kind kind, struct span code, uint64_t address,
			      size_t size)
{
	struct cursor cur = cursor_over(code);
	int64_t distance = size == 1 ? (int8_t)cursor_u8(&cur) : (int32_t)cursor_u32(&cur);
	return (struct branch){cur.fault ? BRANCH_NONE : kind, address + size + (uint64_t)distance};
}

struct branch arch_call_before(struct span before, uint64_t return_address)
{
	if (before.len < 6)
		return (struct branch){BRANCH_NONE};
	struct span call = span_skip(before, before.len - 6), operand = span_skip(call, 2);
	if ((uint8_t)call.data[1] == CALL_RELATIVE)
		return relative(BRANCH_DIRECT, operand, return_address - 4, 4);
	if (span_starts_with(call, "\xff\x15"))
		return relative(BRANCH_THROUGH_SLOT, operand, return_address - 4, 4);
	return (struct branch){BRANCH_NONE};
}

bool arch_is_system_call_before(struct span before)
{
	return span_ends_with(before, SYSCALL);
}

// The length of the indirect call or jump that `code` starts with, or 0.
static size_t indirect_length(struct span code, unsigned operation)
{
	struct cursor cur = cursor_over(code);
	uint8_t opcode = cursor_u8(&cur), modrm = cursor_u8(&cur);
	if (opcode != INDIRECT || (modrm >> 3 & 7U) != operation)
		return 0;
	unsigned mode = modrm >> 6, base = modrm & 7;
	if (mode == 3)
		return 2;
	bool has_index = base == 4;
	if (has_index)
		base = cursor_u8(&cur) & 7;
	size_t displacement = mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0;
	return 2 + has_index + displacement;
}

bool arch_is_computed_call_before(struct span before)
{
	for (size_t len = 2; len <= MIN(before.len, LONGEST_CALL); len++)
		if (indirect_length(span_skip(before, before.len - len), INDIRECT_CALL) == len)
			return true;
	return false;
}

struct branch arch_jump_at(struct span code, uint64_t address)
{
	if (code.len < 2)
		return (struct branch){BRANCH_NONE};
	uint8_t first = (uint8_t)code.data[0], second = (uint8_t)code.data[1];
	if (first == JUMP_RELATIVE)
		return relative(BRANCH_DIRECT, span_skip(code, 1), address + 1, 4);
	if (first == JUMP_SHORT || (first & 0xf0) == 0x70) // Or on a condition.
		return relative(BRANCH_DIRECT, span_skip(code, 1), address + 1, 1);
	if (first == 0x0f && (second & 0xf0) == 0x80)
		return relative(BRANCH_DIRECT, span_skip(code, 2), address + 2, 4);
	if (first == INDIRECT && second == 0x25)
		return relative(BRANCH_THROUGH_SLOT, span_skip(code, 2), address + 2, 4);
	return (struct branch){indirect_length(code, INDIRECT_JUMP) ? BRANCH_COMPUTED
								    : BRANCH_NONE};
}

struct branch arch_stub_at(struct span code, uint64_t address)
{
	struct span rest = code;
	span_strip_prefix(&rest, ENDBR64);
	span_strip_prefix(&rest, "\xf2");	// bnd
	if (span_starts_with(rest, "\x41\xbb")) // mold first loads the stub's number.
		rest = span_skip(rest, 6);
	struct branch jump = arch_jump_at(rest, address + (code.len - rest.len));
	return jump.kind == BRANCH_THROUGH_SLOT ? jump : (struct branch){BRANCH_NONE};
}

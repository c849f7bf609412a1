#include "runtime/hotspot/x86_64.h"

#define PUSH_RBP "\x55"
#define POP_RBP "\x5d"
#define MOV_RSP_TO_RBP "\x48\x8b\xec"
#define LEAVE "\xc9"
#define RET "\xc3"
#define CALL_R10 "\x41\xff\xd2"
#define LOAD_R10 "\x49\xba"

enum { LOOK_BACK = 16, LOOK_AHEAD = 24, LONGEST_PROLOGUE = 192, LONGEST_ENTRY = 1024 };

static struct span read_code(struct heap *heap, uint64_t address, char *room, size_t size)
{
	return (struct span){room, heap_read(heap, address, room, size) ? size : 0};
}

bool x86_call_before(struct heap *heap, uint64_t pc, uint64_t *target_out)
{
	char room[sizeof(LOAD_R10 CALL_R10) - 1 + WORD_SIZE];
	struct span code = read_code(heap, pc - sizeof(room), room, sizeof(room));
	struct branch call = arch_call_before(code, pc);
	*target_out = call.kind == BRANCH_DIRECT ? call.target : 0;
	if (span_ends_with(code, CALL_R10) && span_starts_with(code, LOAD_R10))
		memcpy(target_out, room + strlen(LOAD_R10), WORD_SIZE);
	return call.kind != BRANCH_NONE || arch_is_computed_call_before(code);
}

// Takes an instruction off `code` that starts with `opcode`, and has `size` more bytes.
static bool take(struct span *code, const char *opcode, size_t size)
{
	if (!span_strip_prefix(code, opcode))
		return false;
	*code = span_skip(*code, size);
	return true;
}

// Whether nothing but a poll for a safepoint or an exception lies between here and a return.
static bool is_returning(struct span code)
{
	(void)(take(&code, "\x4d\x8b\x97", 4) ||
	       take(&code, "\x4d\x8b\x57", 1));				       // mov N(%r15),%r10
	(void)(take(&code, "\x41\x85\x02", 0) || take(&code, "\x85\x05", 4) || // test %eax,...
	       take(&code, "\x49\x3b\xa7", 4) ||
	       take(&code, "\x49\x3b\x67", 1) || // cmp N(%r15),%rsp
	       take(&code, "\x49\x81\x7f", 5) || take(&code, "\x49\x83\x7f", 2)); // cmp $0,N(%r15)
	(void)(take(&code, "\x0f\x87", 4) || take(&code, "\x0f\x85", 4));	  // ja, jne
	return span_starts_with(code, RET);
}

// Takes `sub $N,%rsp` off `code`, and returns N. Returns 0 for any other instruction.
static uint32_t take_reservation(struct span *code)
{
	struct cursor operand = cursor_over(span_skip(*code, 3));
	if (take(code, "\x48\x83\xec", 1))
		return cursor_u8(&operand);
	return take(code, "\x48\x81\xec", 4) ? cursor_u32(&operand) : 0;
}

// There are two prologues: `push %rbp; [mov %rsp,%rbp;] sub $N,%rsp`, and, for a leaf of C2,
// `sub $N,%rsp; mov %rbp,M(%rsp)`. `pc` is an offset in `code`.
static enum frame_state state_in_prologue(struct span code, size_t pc, uint32_t frame_size)
{
	for (size_t start = 0; start < code.len; start++) {
		struct span rest = span_skip(code, start);
		bool has_push = take(&rest, PUSH_RBP, 0);
		bool has_link = has_push && take(&rest, MOV_RSP_TO_RBP, 0);
		uint32_t reserved = take_reservation(&rest);
		size_t end = code.len - rest.len;
		if (has_push && pc < end &&
		    (frame_size ? reserved == frame_size - 2 * WORD_SIZE && (reserved || has_link)
				: has_link))
			return pc <= start		     ? FRAME_ABSENT
			       : reserved || pc == start + 1 ? FRAME_PUSHED
							     : FRAME_WHOLE;
		if (!has_push && pc <= end && reserved && reserved == frame_size - WORD_SIZE &&
		    (take(&rest, "\x48\x89\x6c\x24", 1) || take(&rest, "\x48\x89\xac\x24", 4)))
			return pc <= start ? FRAME_ABSENT : FRAME_UNSAVED;
	}
	return FRAME_WHOLE;
}

// Whether `code` ends with `add $N,%rsp; pop %rbp`, as before a jump that passes an exception on.
static bool has_popped_frame(struct span code)
{
	return span_strip_suffix(&code, POP_RBP) && code.len >= 7 &&
	       (span_starts_with(span_skip(code, code.len - 4), "\x48\x83\xc4") ||
		span_starts_with(span_skip(code, code.len - 7), "\x48\x81\xc4"));
}

enum frame_state x86_frame_state(struct heap *heap, const struct code_blob *blob, uint64_t pc)
{
	char room[LOOK_BACK + LONGEST_PROLOGUE];
	// The entry for on-stack replacement has a prologue too, in the midst of the code.
	size_t ahead = pc < blob->frame_complete ? blob->frame_complete - pc : 0;
	ahead = MIN(MAX(ahead, LOOK_AHEAD), LONGEST_PROLOGUE);
	struct span code = read_code(heap, pc - LOOK_BACK, room, LOOK_BACK + ahead);
	struct span after = span_skip(code, LOOK_BACK);
	if (is_returning(after) || has_popped_frame(span_head(code, LOOK_BACK)))
		return FRAME_ABSENT;
	if (span_starts_with(after, POP_RBP))
		return FRAME_PUSHED;
	enum frame_state state = state_in_prologue(code, LOOK_BACK, blob->frame_size);
	bool is_entering = pc < blob->frame_complete || span_starts_with(after, "\x89\x84\x24") ||
			   span_starts_with(after, PUSH_RBP) ||
			   span_starts_with(after, "\x48\x81\xec");
	return state != FRAME_ABSENT || is_entering ? state : FRAME_WHOLE;
}

uint64_t x86_frame_start(struct heap *heap, struct code_range entry)
{
	char room[LONGEST_ENTRY];
	struct span code =
		read_code(heap, entry.start, room, MIN(entry.limit - entry.start, sizeof(room)));
	struct span link = SPAN("\x50" PUSH_RBP MOV_RSP_TO_RBP); // After push %rax.
	size_t at = span_find(code, link);
	return at == NOT_FOUND ? entry.limit : entry.start + at + link.len;
}

bool x86_has_left_frame(struct heap *heap, uint64_t pc)
{
	char room[3];
	struct span code = read_code(heap, pc - 1, room, sizeof(room));
	return span_is(code, LEAVE "\x41\x5d") || span_starts_with(code, LEAVE "\x5f"); // r13, rdi
}

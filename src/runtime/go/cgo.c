#include "runtime/go/cgo.h"

#include "base/cursor.h"
#include "unwind/walker.h"

enum { RETURN_CODE_SIZE = 32 };

// Takes an instruction with the given first bytes and a small offset from the stack pointer.
static bool take_stack_access(struct span *code, const char *opcode, unsigned operand,
			      uint8_t *offset_out)
{
	enum { INDEXED = 4, HAS_OFFSET = 0x40, FROM_RSP = 0x24 };
	struct span rest = *code;
	if (!span_strip_prefix(&rest, opcode))
		return false;
	struct cursor cur = cursor_over(rest);
	uint8_t modrm = cursor_u8(&cur), base = cursor_u8(&cur);
	*offset_out = modrm & HAS_OFFSET ? cursor_u8(&cur) : 0;
	if (cur.fault || (modrm & ~HAS_OFFSET) != (operand << 3 | INDEXED) || base != FROM_RSP)
		return false;
	*code = cursor_rest(&cur);
	return true;
}

bool cgo_find_slots(struct span code, struct cgo_slots *slots_out)
{
	enum { TO_RSI = 6, TO_RDI = 7 };
	static const char move[] = "\x48\x8b", subtract[] = "\x48\x2b";
	*slots_out = (struct cgo_slots){0};
	if (take_stack_access(&code, move, TO_RSI, &slots_out->place))
		return span_starts_with(code, "\x48\x89\xf4"); // mov %rsi, %rsp

	// A position-independent build first loads the offset of its thread-local data.
	if (span_starts_with(code, "\x48\xc7\xc1") || span_starts_with(code, "\x48\x8b\x0d"))
		code = span_skip(code, 7);
	if (!take_stack_access(&code, move, TO_RDI, &slots_out->goroutine) ||
	    !span_strip_prefix(&code, "\x48\x8b\x77") || !code.len) // mov BYTE(%rdi), %rsi
		return false;
	slots_out->has_goroutine = true;
	slots_out->stack_top = (uint8_t)code.data[0];
	code = span_skip(code, 1);
	return take_stack_access(&code, subtract, TO_RSI, &slots_out->place);
}

bool cgo_find_stack(struct walker *walker)
{
	struct cgo_slots slots;
	uint64_t sp = walker->registers.values[REGISTER_SP], place, goroutine, top;
	if (walker->was_interrupted ||
	    !cgo_find_slots(view_code(walker->view, walker->address + 1, RETURN_CODE_SIZE, NULL),
			    &slots) ||
	    !walker_load(walker, sp + slots.place, &place))
		return false;
	if (slots.has_goroutine) {
		if (!walker_load(walker, sp + slots.goroutine, &goroutine) ||
		    !walker_load(walker, goroutine + slots.stack_top, &top))
			return false;
		place = top - place;
	}
	registers_set(&walker->registers, REGISTER_SP, place);
	return true;
}

#include "format/perf/stacks.h"

#include <inttypes.h>

// Since Linux 6.19: the user's part of the chain comes later, in a record of its own.
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

void perf_stacks_deinit(struct perf_stacks *stacks)
{
	vec_deinit(&stacks->stack);
	vec_deinit(&stacks->unwound);
}

static void push(struct perf_stacks *stacks, const struct unwind_space *space, uint64_t context,
		 uint64_t address)
{
	// A guest's addresses mean nothing in the host's mappings.
	vec_push(&stacks->stack,
		 context == PERF_CONTEXT_KERNEL
			 ? perf_machine_kernel_location(stacks->machine, address)
			 : perf_machine_user_location(stacks->machine,
						      context == PERF_CONTEXT_USER ? space : NULL,
						      address));
}

static void mark_incomplete(struct perf_stacks *stacks, uint64_t *counter)
{
	++*counter;
	vec_push(&stacks->stack, builder_named_frame(stacks->machine->builder,
						     SPAN(UNWIND_INCOMPLETE_FRAME), SPAN(""), 0));
}

static uint64_t context_of(const struct perf_sample *sample)
{
	if (sample->mode == PERF_RECORD_MISC_KERNEL)
		return PERF_CONTEXT_KERNEL;
	return sample->mode <= PERF_RECORD_MISC_USER ? PERF_CONTEXT_USER : PERF_CONTEXT_GUEST;
}

// A chain is runs of addresses, each after a mark that says whose they are. The first of a run is
// where that side was stopped. The others are return addresses, and are moved back into their call.
static void push_chain(struct perf_stacks *stacks, const struct unwind_space *space,
		       const struct perf_sample *sample, size_t most_user_frames)
{
	uint64_t context = context_of(sample);
	size_t run_length = 0;
	for (struct cursor cur = cursor_over(sample->chain); cursor_left(&cur);) {
		uint64_t address = cursor_u64(&cur);
		if (address == CONTEXT_USER_DEFERRED) {
			mark_incomplete(stacks, &stacks->deferred);
			return;
		}
		if (address >= PERF_CONTEXT_MAX) {
			context = address;
			run_length = 0;
		} else if (address &&
			   (context != PERF_CONTEXT_USER || run_length < most_user_frames)) {
			push(stacks, space, context, address - (run_length++ > 0));
		}
	}
}

static bool can_unwind(const struct perf_file *file, const struct perf_sample *sample)
{
	return sample->register_abi == PERF_SAMPLE_REGS_ABI_64 &&
	       (!file->architecture ||
		span_is(profile_text(file->profile, file->architecture), "x86_64"));
}

static void push_unwound(struct perf_stacks *stacks, struct unwind_space *space,
			 const struct perf_sample *sample)
{
	uint64_t mask = stacks->machine->file->events.items[sample->event].attr.sample_regs_user;
	struct registers registers = registers_from_perf(mask, sample->registers);
	struct unwind_memory memory = {registers.values[REGISTER_SP], sample->stack};
	enum unwind_stop stop = unwind(space, &registers, &memory, &stacks->unwound);
	vec_for_each (frame, &stacks->unwound)
		push(stacks, space, PERF_CONTEXT_USER, frame->address);
	if (stop != UNWIND_COMPLETE)
		mark_incomplete(stacks, &stacks->stops[stop]);
}

void perf_stacks_find(struct perf_stacks *stacks, const struct perf_sample *sample)
{
	struct unwind_space *space = perf_machine_space(stacks->machine, sample->pid);
	bool is_unwound = sample->wants_unwinding && can_unwind(stacks->machine->file, sample);
	stacks->count++;
	stacks->stack.len = 0;
	push_chain(stacks, space, sample, is_unwound ? 0 : sample->calls.len ? 1 : SIZE_MAX);
	bool has_chain = stacks->stack.len > 0;
	if (!has_chain && sample->address &&
	    !(is_unwound && context_of(sample) == PERF_CONTEXT_USER))
		push(stacks, space, context_of(sample), sample->address);

	if (is_unwound) {
		push_unwound(stacks, space, sample);
		return;
	}
	for (struct cursor cur = cursor_over(sample->calls); cursor_left(&cur);) {
		struct cursor call =
			cursor_over(cursor_take(&cur, sizeof(struct perf_branch_entry)));
		push(stacks, space, PERF_CONTEXT_USER, cursor_u64(&call));
	}
	// On arm64, perf asks for one register beside a frame-pointer chain, but for no stack.
	if (sample->wants_unwinding && sample->stack.len)
		mark_incomplete(stacks, &stacks->foreign);
}

static void warn(const struct perf_stacks *stacks, uint64_t count, const char *cause,
		 const char *remedy, struct diag *diag)
{
	if (count)
		diag_warn(diag,
			  "%" PRIu64 " of %" PRIu64 " stacks are " UNWIND_INCOMPLETE_FRAME
			  ", because %s%s",
			  count, stacks->count, cause, remedy);
}

void perf_stacks_warn(const struct perf_stacks *stacks, struct diag *diag)
{
	static const char *const remedies[UNWIND_STOP_COUNT] = {
		[UNWIND_NO_MEMORY] = "; perf record --call-graph dwarf,65528 copies more of it",
		[UNWIND_NO_TABLE] = "; if the recorded files have moved, set PPROF_BINARY_PATH",
	};
	for (enum unwind_stop stop = 0; stop < UNWIND_STOP_COUNT; stop++)
		if (stacks->stops[stop])
			warn(stacks, stacks->stops[stop], unwind_stop_text(stop),
			     remedies[stop] ? remedies[stop] : "", diag);
	const char *use_script = "; read the output of perf script instead";
	warn(stacks, stacks->foreign, "only copies of x86-64 stacks are unwound", use_script, diag);
	warn(stacks, stacks->deferred, "deferred call chains are not joined", use_script, diag);
}

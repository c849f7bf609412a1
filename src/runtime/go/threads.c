#include "runtime/go/threads.h"

#include "runtime/go/g.h"

enum { MAX_THREADS = 1 << 14, REGISTER_G = 14 };

static uint64_t read_word(struct target target, uint64_t address)
{
	uint64_t word;
	return target_read(target, address, &word, sizeof(word)) ? word : 0;
}

static struct go_thread *find_thread(struct go_state *go, struct target target)
{
	if (go->threads.len == MAX_THREADS) { // Most of them have ended.
		go->threads.len = 0;
		number_map_deinit(&go->thread_by_tid);
	}
	uint32_t index = number_map_intern(&go->thread_by_tid, (uint64_t)target.tid,
					   (uint32_t)go->threads.len);
	if (index == go->threads.len)
		vec_push(&go->threads, {target.kind->inner_tid(target)});
	return &go->threads.items[index];
}

// Threads that C has started borrow an m while they are in Go, so it is checked each time.
static uint64_t find_m(struct go_state *go, struct target target)
{
	struct go_thread *thread = find_thread(go, target);
	uint64_t tid = (uint64_t)thread->inner_tid;
	if (thread->m && read_word(target, thread->m + go->layout.m.tid) == tid)
		return thread->m;
	thread->m = 0;
	uint64_t m = read_word(target, go->layout.allm + go->bias);
	for (int i = 0; m && i < MAX_THREADS; i++, m = read_word(target, m + go->layout.m.next))
		if (read_word(target, m + go->layout.m.tid) == tid)
			return thread->m = m;
	return 0;
}

static bool read_current(struct go_state *go, struct target target, struct g *g_out)
{
	uint64_t m = find_m(go, target);
	return m && g_read(go, target, read_word(target, m + go->layout.m.goroutine), g_out) &&
	       g_out->id;
}

uint64_t go_threads_current_goroutine(void *state, struct target thread)
{
	struct g g;
	return read_current(state, thread, &g) ? g.id : 0;
}

static bool is_frame_of(const struct go_state *go, const struct unwind_frame *frame,
			const char *name)
{
	return span_is(go_function_name(go, frame->address), name);
}

// With "", any Go function will do.
static bool has_function(const struct go_state *go, const struct stack *stack, const char *name)
{
	vec_for_each (frame, &stack->frames) {
		struct span found = go_function_name(go, frame->address);
		if (*name ? span_is(found, name) : found.len > 0)
			return true;
	}
	return false;
}

// Whether a stack that is whole was started as this goroutine was.
static bool has_same_start(const struct go_state *go, const struct stack *stack, const struct g *g)
{
	struct go_function first;
	return stack->frames.len >= 2 &&
	       go_find_function(go, stack->frames.items[stack->frames.len - 2].address, &first) &&
	       first.entry + go->bias == g->start;
}

// How many frames come before the first on the goroutine's stack.
static size_t count_system_frames(const struct stack *stack, const struct g *g)
{
	size_t count = 0;
	while (count < stack->frames.len && !g_has_on_stack(g, stack->frames.items[count].sp))
		count++;
	return count;
}

// A sample holds only the stack that the thread was on. The rest can be read only while it stands.
static void cut_at_switch(struct stack *stack, size_t system_frames)
{
	stack->frames.len = system_frames;
	stack->stop = UNWIND_MOVED_ON;
	stack->needs_hold = true;
}

// How many frames lie in the sample's own copy of the stack.
static size_t count_copied_frames(const struct snapshot *snapshot, const struct stack *stack)
{
	size_t count = 0;
	while (count < stack->frames.len &&
	       stack->frames.items[count].sp - snapshot->memory.start <= snapshot->memory.bytes.len)
		count++;
	return count;
}

// For a stack that the unwinder has followed to the start of a goroutine.
static bool find_owner(struct go_state *go, const struct snapshot *snapshot, struct stack *stack,
		       struct g *g)
{
	if (!snapshot->memory.is_changing)
		return read_current(go, snapshot->target, g) &&
		       count_system_frames(stack, g) < stack->frames.len;
	// By now the thread may run another, but Go's code keeps the goroutine in a register.
	bool is_found = (registers_has(&snapshot->registers, REGISTER_G) &&
			 g_read(go, snapshot->target, snapshot->registers.values[REGISTER_G], g) &&
			 g->id && has_same_start(go, stack, g)) ||
			(read_current(go, snapshot->target, g) && has_same_start(go, stack, g));
	size_t copied = count_copied_frames(snapshot, stack);
	if (copied == stack->frames.len)
		return is_found;
	// The callers were read later. They hold if the goroutine is still away from that place.
	stack->needs_hold = true;
	enum { SWITCH_FRAME_SIZE = 16 };
	if (!is_found || stack->frames.items[copied].sp - g->sp > SWITCH_FRAME_SIZE)
		cut_at_switch(stack, copied);
	return is_found;
}

// Whether the stack ends where the runtime left a goroutine's stack to do something for it.
static bool ends_at_switch(const struct go_state *go, const struct stack *stack)
{
	struct go_function root;
	if (!go_find_function(go, vec_last(&stack->frames).address, &root))
		return false;
	struct span name = span_of(root.name);
	// If it was to give up its thread, the scheduler takes over from there.
	if (span_is(name, "runtime.morestack"))
		return !has_function(go, stack, "runtime.goschedImpl") &&
		       !has_function(go, stack, "runtime.schedule");
	return span_is(name, "runtime.systemstack") || span_is(name, "runtime.nanotime1") ||
	       span_is(name, "time.now");
}

static void join(struct go_state *go, struct snapshot *snapshot, const struct g *g,
		 struct stack *stack)
{
	struct registers registers = g_saved_registers(g);
	if (!g_has_on_stack(g, g->sp)) {
		stack->stop = UNWIND_INCONSISTENT;
		return;
	}
	// It has left the address of a function that is never called, to stand for itself.
	bool has_stand_in = is_frame_of(go, &vec_last(&stack->frames), "runtime.systemstack");
	if (has_stand_in)
		registers_set(&registers, REGISTER_PC, g->pc);
	stack->stop = unwind(stack->space, &registers, &snapshot->memory, &go->joined);
	vec_append(&stack->frames, go->joined.items + has_stand_in, go->joined.len - has_stand_in);
}

void go_threads_walk(void *state, struct snapshot *snapshot, struct stack *stack)
{
	struct go_state *go = state;
	bool is_whole = stack->stop == UNWIND_COMPLETE;
	if (!stack->frames.len || (is_whole && !has_function(go, stack, "")))
		return;
	struct g g;
	bool is_found;
	if (is_whole && is_frame_of(go, &vec_last(&stack->frames), "runtime.goexit")) {
		is_found = find_owner(go, snapshot, stack, &g);
	} else {
		is_found = read_current(go, snapshot->target, &g);
		if (is_whole && ends_at_switch(go, stack)) {
			if (snapshot->memory.is_changing)
				cut_at_switch(stack, stack->frames.len);
			else if (is_found)
				join(go, snapshot, &g, stack);
		} else if (is_whole) { // The scheduler, a signal handler, or Go that C has called.
			is_found = is_found && count_system_frames(stack, &g) < stack->frames.len;
		}
	}
	if (is_found)
		g_describe(go, snapshot->target, &g, stack);
}

#include "runtime/go/goroutines.h"

#include "runtime/go/g.h"
#include "runtime/go/locks.h"

enum { MAX_SLOTS = 1 << 24, SLOTS_PER_READ = 4096, READ_TRIES = 4 };

struct slice {
	uint64_t address, len, capacity;
};

// Go makes the slice longer first, and then fills in the new slot.
static void read_new_slots(struct go_state *go, struct slice allgs)
{
	while (go->slots.len < allgs.len) {
		size_t count = MIN(allgs.len - go->slots.len, SLOTS_PER_READ);
		vec_reserve(&go->slots, count);
		if (!target_read(go->target, allgs.address + go->slots.len * 8,
				 go->slots.items + go->slots.len, count * 8))
			return;
		for (; count; count--, go->slots.len++)
			if (!go->slots.items[go->slots.len])
				return;
	}
}

size_t go_goroutines_count(void *state, struct target target)
{
	struct go_state *go = state;
	go->target = target;
	go->round++;
	memset(go->page_addresses, 0, sizeof(go->page_addresses));
	uint64_t address = go->layout.allgs + go->bias;
	struct slice allgs, again;
	if (!target_read(target, address, &allgs, sizeof(allgs)))
		return 0;
	if (allgs.address == go->slots_address && allgs.len == go->slots.len)
		return go->slots.len;
	// A slice that is being moved can show the old address with the new length.
	if (!target_read(target, address, &again, sizeof(again)) ||
	    again.address != allgs.address || allgs.len > allgs.capacity || allgs.len > MAX_SLOTS)
		return go->slots.len;
	// The program may have run itself anew.
	if (allgs.address != go->slots_address || allgs.len < go->slots.len)
		go->slots.len = 0;
	go->slots_address = allgs.address;
	read_new_slots(go, allgs);
	return go->slots.len;
}

static bool is_off_thread(const struct g *g)
{
	return !g->m && g->id &&
	       (g->status == G_RUNNABLE || g->status == G_WAITING || g->status == G_PREEMPTED ||
		g->status == G_LEAKED);
}

static struct span wait_reason(const struct go_state *go, const struct g *g)
{
	if (g->status == G_RUNNABLE)
		return SPAN("runnable");
	if (g->status == G_PREEMPTED)
		return SPAN("preempted");
	return go->layout.wait_reasons[g->wait_reason < GO_MAX_WAIT_REASONS ? g->wait_reason : 0];
}

// Two callers with frames of one size park at the same sp and pc, so `runs` has to tell them apart.
// Go does not count the runs of a coroutine.
static uint64_t stamp_of(const struct go_state *go, const struct g *g)
{
	bool is_uncounted = is_off_thread(g) && span_is(wait_reason(go, g), "coroutine");
	return hash_mix(hash_bytes(g, sizeof(*g)), is_uncounted ? go->round : 0);
}

static bool read_with_neighbors(struct go_state *go, uint64_t address, struct g *g_out)
{
	size_t offset = address % GO_PAGE_SIZE, place = address / GO_PAGE_SIZE % GO_PAGES;
	uint64_t page = address - offset;
	if (!page || offset + go->layout.g.size > GO_PAGE_SIZE)
		return g_read(go, go->target, address, g_out);
	if (go->page_addresses[place] != page) {
		bool is_read = target_read(go->target, page, go->pages[place], GO_PAGE_SIZE);
		go->page_addresses[place] = is_read ? page : 0;
		if (!is_read)
			return false;
	}
	*g_out = g_decode(&go->layout, go->pages[place] + offset);
	return true;
}

uint64_t go_goroutines_peek(void *state, size_t slot)
{
	struct go_state *go = state;
	struct g g;
	return slot < go->slots.len && read_with_neighbors(go, go->slots.items[slot], &g)
		       ? stamp_of(go, &g)
		       : 0;
}

static bool is_unchanged(const struct go_state *go, uint64_t address, const struct g *g)
{
	struct g again;
	return g_read(go, go->target, address, &again) && memcmp(g, &again, sizeof(*g)) == 0;
}

// Returns false if the goroutine has run meanwhile, or the collector has moved its stack.
static bool read_stack(struct go_state *go, uint64_t address, const struct g *g,
		       struct snapshot *snapshot, struct stack *stack)
{
	struct registers registers = g_saved_registers(g);
	snapshot_take(snapshot, go->target, &registers,
		      g_has_on_stack(g, g->sp) ? g->stack_high - g->sp : 0);
	if (!g_has_on_stack(g, g->sp) || !is_unchanged(go, address, g))
		return false;
	stack->stop = unwind(stack->space, &registers, &snapshot->memory, &stack->frames);
	return !snapshot->has_read_live || is_unchanged(go, address, g);
}

bool go_goroutines_read(void *state, size_t slot, struct snapshot *snapshot, struct stack *stack)
{
	struct go_state *go = state;
	uint64_t address = slot < go->slots.len ? go->slots.items[slot] : 0;
	struct g g;
	bool is_read = false;
	for (int i = 0; i < READ_TRIES && !is_read; i++) {
		if (!g_read(go, go->target, address, &g) || !is_off_thread(&g))
			return false;
		is_read = read_stack(go, address, &g, snapshot, stack);
	}
	if (!is_read) {
		stack->frames.len = 0;
		stack->stop = UNWIND_INCONSISTENT;
	}
	g_describe(go, go->target, &g, stack);
	struct goroutine *goroutine = &stack->goroutine;
	goroutine->stamp = is_read ? stamp_of(go, &g) : 0;
	goroutine->wait_reason = wait_reason(go, &g);
	goroutine->is_parked =
		g.status != G_RUNNABLE && !span_is(goroutine->wait_reason, "preempted");
	if (goroutine->is_parked && stack->stop == UNWIND_COMPLETE)
		go_locks_find(go, snapshot, stack);
	return true;
}

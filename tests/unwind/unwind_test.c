// Unwinds this very process, with the compiler's own unwinder as the reference.
#include <execinfo.h>
#include <ucontext.h>
#include <unistd.h>

#include "runtime/go/cgo.h"
#include "runtime/table.h"
#include "target/code_map.h"
#include "target/live.h"
#include "unit.h"
#include "unwind/links.h"

#define FRAME __attribute__((noinline)) static
#define KEEP_FRAME __asm__ volatile("" ::: "memory")

static uint64_t next_random(uint64_t *seed)
{
	return hash_mix(0, ++*seed);
}

TEST(later_mappings_replace_what_they_overlap)
{
	enum { SIZE = 64 };
	uint64_t seed = 1;
	for (int round = 0; round < 200; round++) {
		CLEANUP(unwind_space_deinit) struct unwind_space space = {0};
		uint32_t owners[SIZE] = {0};
		for (uint32_t tag = 1; tag < 12; tag++) {
			uint64_t start = next_random(&seed) % SIZE,
				 limit = next_random(&seed) % SIZE;
			unwind_space_map(&space, (struct load_range){start, limit}, NULL, tag);
			for (uint64_t address = start; address < limit; address++)
				owners[address] = tag;
		}
		for (uint64_t address = 0; address < SIZE; address++) {
			const struct unwind_region *region = unwind_space_find(&space, address);
			assert_int_equal(region ? region->tag : 0, owners[address]);
		}
	}
}

TEST(perf_registers_follow_their_mask)
{
	const uint64_t values[] = {11, 22, 33, 44, 55}; // bp, sp, ip, flags, r8
	struct registers registers =
		registers_from_perf(0x103c0, (struct span){(const char *)values, sizeof(values)});
	assert_int_equal(registers.known,
			 1 << REGISTER_FP | 1 << REGISTER_SP | 1 << REGISTER_PC | 1 << 8);
	assert_int_equal(registers.values[REGISTER_FP], 11);
	assert_int_equal(registers.values[REGISTER_PC], 33);
	assert_int_equal(registers.values[8], 55);
	assert_int_equal(registers_from_perf(0x103c0, (struct span){"short", 5}).known, 0);
}

TEST(calls_are_recognized_backwards)
{
	struct branch call = arch_call_before(SPAN("\x90\x90\xe8\xf0\xff\xff\xff"), 0x1000);
	assert_int_equal(call.kind, BRANCH_DIRECT);
	assert_int_equal(call.target, 0xff0);
	call = arch_call_before(SPAN("\x90\xff\x15\x00\x20\x00\x00"), 0x1000);
	assert_int_equal(call.kind, BRANCH_THROUGH_SLOT);
	assert_int_equal(call.target, 0x3000);

	assert_true(arch_is_computed_call_before(SPAN("\x90\xff\xd0")));	 // *%rax
	assert_true(arch_is_computed_call_before(SPAN("\x41\xff\x54\x24\x08"))); // *8(%r12)
	assert_true(arch_is_computed_call_before(SPAN("\xff\x14\xc5\0\0\0\0"))); // *0(,%rax,8)
	assert_false(arch_is_computed_call_before(SPAN("\x90\xff\xe0")));	 // A jump.
	assert_false(arch_is_computed_call_before(SPAN("\xff\xd0\x90")));
}

TEST(the_way_back_from_c_is_read_from_the_code)
{
	// mov 8(%rsp), %rdi; mov 8(%rdi), %rsi; sub (%rsp), %rsi
	struct span code = SPAN("\x48\x8b\x7c\x24\x08\x48\x8b\x77\x08\x48\x2b\x34\x24");
	struct cgo_slots slots;
	assert_true(cgo_find_slots(code, &slots));
	assert_true(slots.has_goroutine);
	assert_int_equal(slots.goroutine, 8);
	assert_int_equal(slots.stack_top, 8);
	assert_int_equal(slots.place, 0);
	for (size_t len = 0; len < code.len; len++)
		assert_false(cgo_find_slots(span_head(code, len), &slots));

	// mov 40(%rsp), %rsi; mov %rsi, %rsp
	assert_true(cgo_find_slots(SPAN("\x48\x8b\x74\x24\x28\x48\x89\xf4"), &slots));
	assert_false(slots.has_goroutine);
	assert_int_equal(slots.place, 40);
}

static enum unwind_stop unwind_generated(const uint64_t *stack, size_t words, uint64_t fp,
					 unwind_frame_vec *frames)
{
	CLEANUP(unwind_space_deinit) struct unwind_space space = {0};
	unwind_space_map(&space, (struct load_range){0x1000, 0x2000}, NULL, 7);
	struct registers registers = {0};
	registers_set(&registers, REGISTER_PC, 0x1100);
	registers_set(&registers, REGISTER_SP, 0x8000);
	registers_set(&registers, REGISTER_FP, fp);
	struct unwind_memory memory = {0x8000, {(const char *)stack, words * sizeof(*stack)}};
	return unwind(&space, &registers, &memory, frames);
}

TEST(frame_pointers_alone_never_complete_a_stack)
{
	CLEANUP(vec_deinit) unwind_frame_vec frames = {0};
	const uint64_t chain[] = {0, 0x8020, 0x1200, 0, 0, 0x1300};
	assert_int_equal(unwind_generated(chain, 6, 0x8008, &frames), UNWIND_NO_TABLE);
	assert_int_equal(frames.len, 3);
	assert_int_equal(frames.items[0].address, 0x1100);
	assert_int_equal(frames.items[2].address, 0x12ff);
	assert_int_equal(frames.items[2].tag, 7);

	const uint64_t loop[] = {0x8000, 0x1200}, astray[] = {0x8010, 0x5000};
	assert_int_equal(unwind_generated(loop, 2, 0x8000, &frames), UNWIND_NO_TABLE);
	assert_int_equal(frames.len, 2);
	assert_int_equal(unwind_generated(astray, 2, 0x8000, &frames), UNWIND_NO_TABLE);
	assert_int_equal(frames.len, 1);
}

#ifdef __x86_64__

struct self {
	struct code_files files;
	struct code_map map;
	struct snapshot snapshot;
	void *expected[256];
	size_t depth;
	unwind_frame_vec frames;
};

static int open_self(void **state)
{
	struct self *self = *state = NEW(struct self);
	self->files.open_module = runtime_table_open_module;
	code_map_init(&self->map, live_target(getpid()), &self->files);
	return !code_map_refresh(&self->map, live_target(getpid()));
}

static int close_self(void **state)
{
	struct self *self = *state;
	vec_deinit(&self->frames);
	code_map_deinit(&self->map);
	code_files_deinit(&self->files);
	free(self);
	return 0;
}

FRAME void capture(struct self *self)
{
	self->depth = (size_t)backtrace(self->expected, ARRAY_LEN(self->expected));
	ucontext_t context;
	getcontext(&context);
	struct registers registers = {0};
	registers_set(&registers, REGISTER_PC, (uint64_t)context.uc_mcontext.gregs[REG_RIP]);
	registers_set(&registers, REGISTER_SP, (uint64_t)context.uc_mcontext.gregs[REG_RSP]);
	registers_set(&registers, REGISTER_FP, (uint64_t)context.uc_mcontext.gregs[REG_RBP]);
	snapshot_take(&self->snapshot, live_target(getpid()), &registers, SNAPSHOT_MAX_COPY);
	KEEP_FRAME;
}

FRAME void descend(struct self *self, int depth)
{
	volatile char array[100 + 16 * depth]; // So that the frame needs its frame pointer.
	array[0] = 0;
	if (depth)
		descend(self, depth - 1);
	else
		capture(self);
	array[1] = array[0];
}

static enum unwind_stop unwind_self(struct self *self)
{
	return unwind(&self->map.space, &self->snapshot.registers, &self->snapshot.memory,
		      &self->frames);
}

// The reference starts elsewhere in capture(), or in a sanitizer.
static void assert_callers_agree(const struct self *self, size_t whole_depth)
{
	assert_in_range(self->depth - whole_depth, 0, 1);
	for (size_t i = 1; i < self->frames.len; i++)
		assert_int_equal(self->frames.items[i].address + 1,
				 self->expected[i + self->depth - whole_depth]);
}

TEST(tables_give_the_callers_that_the_compiler_finds)
{
	struct self *self = *state;
	descend(self, 20);
	assert_int_equal(unwind_self(self), UNWIND_COMPLETE);
	assert_callers_agree(self, self->frames.len);
}

TEST(a_missing_frame_pointer_is_found_among_stale_frames)
{
	struct self *self = *state;
	descend(self, 40);
	descend(self, 9);
	self->snapshot.registers.known &= ~(1U << REGISTER_FP);
	assert_int_equal(unwind_self(self), UNWIND_COMPLETE);
	assert_callers_agree(self, self->frames.len);
}

TEST(a_short_copy_gives_the_inner_frames_and_says_so)
{
	struct self *self = *state;
	descend(self, 20);
	assert_int_equal(unwind_self(self), UNWIND_COMPLETE);
	size_t whole_depth = self->frames.len;
	self->snapshot.memory.read = NULL;
	for (size_t len = 0; len < 4000; len += 8) {
		self->snapshot.memory.bytes.len = len;
		assert_int_equal(unwind_self(self), UNWIND_NO_MEMORY);
		assert_callers_agree(self, whole_depth);
	}
}

TEST(a_link_is_checked_against_the_call)
{
	struct self *self = *state;
	descend(self, 1);
	assert_int_equal(unwind_self(self), UNWIND_COMPLETE);
	struct process_view view = {&self->map.space, &self->snapshot.memory};
	const struct unwind_frame *frames = self->frames.items;
	assert_int_equal(link_check(view, frames[1].address + 1, frames[0].address), LINK_PROVEN);
	assert_true(link_check(view, frames[1].address + 1, frames[3].address) < LINK_POSSIBLE);
	// cmocka calls each test through a pointer.
	assert_int_equal(link_check(view, frames[4].address + 1, frames[3].address), LINK_POSSIBLE);
}

#define SELF_TEST(name) cmocka_unit_test_setup_teardown(name, open_self, close_self)

#endif

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(later_mappings_replace_what_they_overlap),
		cmocka_unit_test(perf_registers_follow_their_mask),
		cmocka_unit_test(calls_are_recognized_backwards),
		cmocka_unit_test(the_way_back_from_c_is_read_from_the_code),
		cmocka_unit_test(frame_pointers_alone_never_complete_a_stack),
#ifdef __x86_64__
		SELF_TEST(tables_give_the_callers_that_the_compiler_finds),
		SELF_TEST(a_missing_frame_pointer_is_found_among_stale_frames),
		SELF_TEST(a_short_copy_gives_the_inner_frames_and_says_so),
		SELF_TEST(a_link_is_checked_against_the_call),
#endif
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

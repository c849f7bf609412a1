#include "stacks.h"

#include "base/cursor.h"
#include "runtime/table.h"

enum { STACK_START = 0x7000000, GENERATED_START = 0x8000000, GENERATED_SIZE = 4096 };
#define PROGRAM_BASE UINT64_C(0x550000000000)

struct world {
	struct unwind_space space;
	struct load_range code;
};

// Reading the tables for each input would take most of the time.
static struct world *the_world(void)
{
	static struct world world;
	if (world.space.regions.len)
		return &world;
	struct elf_file *file;
	if (elf_file_open("/proc/self/exe", &file))
		abort();
	uint64_t base = file->header.e_type == ET_DYN ? PROGRAM_BASE : 0;
	vec_for_each (segment, &file->segments)
		if (segment->p_flags & PF_X)
			world.code = (struct load_range){
				base + segment->p_vaddr,
				base + segment->p_vaddr + segment->p_filesz, segment->p_offset};
	unwind_space_map(&world.space, world.code, runtime_table_open_module(file, NULL), 0);
	unwind_space_map(&world.space,
			 (struct load_range){GENERATED_START, GENERATED_START + GENERATED_SIZE},
			 NULL, 1);
	return &world;
}

// Arbitrary words would hardly ever point at code or into the stack.
static uint64_t next_word(struct cursor *cur, struct load_range code)
{
	uint32_t choice = cursor_u32(cur), number = choice >> 2;
	switch (choice & 3) {
	case 0:
		return code.start + number % (code.limit - code.start);
	case 1:
		return STACK_START + number % 512 * 8;
	case 2:
		return GENERATED_START + number % GENERATED_SIZE;
	default:
		return cursor_u64(cur);
	}
}

// The input also serves as the generated code.
static bool read_generated(void *context, uint64_t address, void *out, size_t size)
{
	struct span bytes = span_skip(*(struct span *)context, address - GENERATED_START);
	if (bytes.len < size || !size)
		return !size;
	memcpy(out, bytes.data, size);
	return true;
}

void fuzz_unwind(struct span input)
{
	struct world *world = the_world();
	struct cursor cur = cursor_over(input);
	uint32_t flags = cursor_u32(&cur);
	struct registers registers = {0};
	for (unsigned number = 0; number < REGISTER_COUNT; number++)
		if (flags >> number & 1)
			registers_set(&registers, number, next_word(&cur, world->code));
	if (!registers_has(&registers, REGISTER_SP))
		registers_set(&registers, REGISTER_SP, STACK_START);
	CLEANUP(vec_deinit) u64_vec stack = {0};
	while (cursor_left(&cur))
		vec_push(&stack, next_word(&cur, world->code));
	struct unwind_memory memory = {
		.start = STACK_START,
		.bytes = {(const char *)stack.items, stack.len * sizeof(*stack.items)},
		.read = read_generated,
		.context = &input,
		.is_changing = flags >> 31,
	};

	CLEANUP(vec_deinit) unwind_frame_vec frames = {0}, again = {0};
	enum unwind_stop stop = unwind(&world->space, &registers, &memory, &frames);
	if (stop != unwind(&world->space, &registers, &memory, &again) || frames.len != again.len)
		abort();
	for (size_t i = 1; i < frames.len; i++)
		if (frames.items[i].tag == NO_INDEX ||
		    frames.items[i].address != again.items[i].address)
			abort();
}

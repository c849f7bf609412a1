#include "target/snapshot.h"

#include "base/clock.h"

static const char *live_page(struct snapshot *snapshot, uint64_t address)
{
	size_t slot = address / SNAPSHOT_PAGE_SIZE % SNAPSHOT_PAGES;
	if (address && snapshot->page_addresses[slot] == address)
		return snapshot->pages[slot];
	if (!target_read(snapshot->target, address, snapshot->pages[slot], SNAPSHOT_PAGE_SIZE))
		return NULL;
	snapshot->page_addresses[slot] = address;
	return snapshot->pages[slot];
}

static bool read_live(void *context, uint64_t address, void *out, size_t size)
{
	struct snapshot *snapshot = context;
	snapshot->has_read_live = true;
	snapshot->has_outgrown_copy |= address - snapshot->memory.start < SNAPSHOT_MAX_COPY;
	for (size_t done = 0; done < size;) {
		size_t offset = (address + done) % SNAPSHOT_PAGE_SIZE;
		size_t len = MIN(size - done, SNAPSHOT_PAGE_SIZE - offset);
		const char *page = live_page(snapshot, address + done - offset);
		if (!page)
			return false;
		memcpy((char *)out + done, page + offset, len);
		done += len;
	}
	return true;
}

void snapshot_destroy(struct snapshot *snapshot)
{
	if (!snapshot)
		return;
	kernel_stack_deinit(&snapshot->kernel);
	free(snapshot);
}

void snapshot_init(struct snapshot *snapshot, struct target target,
		   const struct registers *registers, size_t copied)
{
	snapshot->target = target;
	snapshot->taken_at = clock_monotonic();
	snapshot->registers = *registers;
	snapshot->memory = (struct unwind_memory){
		.start = registers->values[REGISTER_SP],
		.bytes = {snapshot->copy, copied},
		.read = read_live,
		.context = snapshot,
	};
	snapshot->kernel.addresses.len = snapshot->kernel.text.len = 0;
	snapshot->has_read_live = snapshot->has_outgrown_copy = false;
	memset(snapshot->page_addresses, 0, sizeof(snapshot->page_addresses));
}

void snapshot_take(struct snapshot *snapshot, struct target target,
		   const struct registers *registers, size_t size)
{
	size_t copied = target_read_some(target, registers->values[REGISTER_SP], snapshot->copy,
					 MIN(size, SNAPSHOT_MAX_COPY));
	snapshot_init(snapshot, target, registers, copied);
}

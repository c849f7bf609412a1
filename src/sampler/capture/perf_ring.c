#include "sampler/capture/perf_ring.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "target/live.h"

// Time in the kernel counts too. Without it, a function that mostly makes system calls would all
// but vanish, so a user who may not ask for that gets no perf events at all.
struct perf_event_attr perf_snapshot_event(int64_t period, uint32_t stack_size, bool with_kernel)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = (uint64_t)period,
		.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
			       PERF_SAMPLE_STACK_USER,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		.sample_regs_user = registers_perf_mask(),
		.sample_stack_user = stack_size,
		.exclude_callchain_kernel = !with_kernel,
		.exclude_callchain_user = 1,
		.disabled = 1,
	};
}

int perf_open(const struct perf_event_attr *event, pid_t tid, int cpu)
{
	return (int)syscall(SYS_perf_event_open, event, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

bool perf_ring_open(struct perf_ring *ring, int fd, size_t size)
{
	void *control =
		mmap(NULL, (size_t)getpagesize() + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (control == MAP_FAILED) {
		close(fd);
		return false;
	}
	*ring = (struct perf_ring){control, size, fd};
	return true;
}

void perf_ring_close(struct perf_ring *ring)
{
	if (ring->control) {
		munmap(ring->control, (size_t)getpagesize() + ring->size);
		close(ring->fd);
	}
	*ring = (struct perf_ring){0};
}

bool perf_ring_peek(const struct perf_ring *ring, struct perf_event_header *header_out,
		    uint64_t *body_out)
{
	uint64_t tail = ring->control->data_tail;
	if (tail >= __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE))
		return false;
	perf_ring_copy(ring, tail, header_out, sizeof(*header_out));
	*body_out = tail + sizeof(*header_out);
	return header_out->size >= sizeof(*header_out);
}

void perf_ring_drop(struct perf_ring *ring, struct perf_event_header header)
{
	__atomic_store_n(&ring->control->data_tail, ring->control->data_tail + header.size,
			 __ATOMIC_RELEASE);
}

void perf_ring_copy(const struct perf_ring *ring, uint64_t at, void *out, size_t size)
{
	const char *data = (const char *)ring->control + getpagesize();
	size_t offset = at & (ring->size - 1), first = MIN(size, ring->size - offset);
	memcpy(out, data + offset, first);
	memcpy((char *)out + first, data, size - first);
}

uint64_t perf_ring_word(const struct perf_ring *ring, uint64_t at)
{
	uint64_t word;
	perf_ring_copy(ring, at, &word, sizeof(word));
	return word;
}

// All but the first are return addresses, which are moved back into their calls.
static void read_call_chain(const struct perf_ring *ring, uint64_t at, uint64_t count,
			    u64_vec *addresses)
{
	for (uint64_t i = 0; i < count; i++) {
		uint64_t address = perf_ring_word(ring, at + 8 * i);
		if (address < PERF_CONTEXT_MAX)
			vec_push(addresses, address - (addresses->len > 0));
	}
}

// There come the call chain, the ABI, the registers, the room for the stack, the stack, and how
// much of it is used.
void perf_ring_read_snapshot(const struct perf_ring *ring, uint64_t at, pid_t tid,
			     struct snapshot *snapshot)
{
	uint64_t chain = at + 8, chain_len = MIN(perf_ring_word(ring, at), ring->size / 8);
	at = chain + 8 * chain_len;
	struct registers registers = {0};
	size_t used = 0;
	if (perf_ring_word(ring, at) == PERF_SAMPLE_REGS_ABI_64) {
		uint64_t values[REGISTER_COUNT];
		perf_ring_copy(ring, at + 8, values, sizeof(values));
		registers = registers_from_perf(registers_perf_mask(),
						(struct span){(char *)values, sizeof(values)});
		at += 8 + sizeof(values);
		uint64_t room = MIN(perf_ring_word(ring, at), UINT16_MAX);
		used = room ? MIN(perf_ring_word(ring, at + 8 + room), room) : 0;
		perf_ring_copy(ring, at + 8, snapshot->copy, used);
	}
	snapshot_init(snapshot, live_target(tid), &registers, used);
	read_call_chain(ring, chain, chain_len, &snapshot->kernel.addresses);
}

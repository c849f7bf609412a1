#include "sampler/perf_probe.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/cursor.h"

enum { STACK_SIZE = 60 << 10, RING_SIZE = 64 << 10 };

// Time in the kernel counts too. Without it, a function that mostly makes system calls would all
// but vanish, so a user who may not ask for that gets no perf events at all.
static int open_event(pid_t tid)
{
	struct perf_event_attr event = {
		.size = sizeof(event),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = PERF_PROBE_LEAST_DELAY,
		.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
		.sample_regs_user = registers_perf_mask(),
		.sample_stack_user = STACK_SIZE,
		.disabled = 1,
		.wakeup_events = 1,
	};
	return (int)syscall(SYS_perf_event_open, &event, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

int perf_probe_open_idle(void)
{
	return open_event(0);
}

static size_t mapped_size(void)
{
	return (size_t)getpagesize() + RING_SIZE;
}

bool perf_probe_open(struct perf_probe *probe, pid_t tid, int file_budget)
{
	int fd = open_event(tid);
	if (fd < 0)
		return false;
	void *ring = fd < file_budget
			     ? mmap(NULL, mapped_size(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
			     : MAP_FAILED;
	if (ring == MAP_FAILED) {
		close(fd);
		errno = ENOMEM;
		return false;
	}
	*probe = (struct perf_probe){.ring = ring, .fd = fd, .delay = PERF_PROBE_LEAST_DELAY};
	return true;
}

void perf_probe_close(struct perf_probe *probe)
{
	if (probe->ring) {
		munmap(probe->ring, mapped_size());
		close(probe->fd);
	}
	*probe = (struct perf_probe){0};
}

void perf_probe_arm(struct perf_probe *probe, int64_t delay)
{
	if (probe->is_armed) {
		// The kernel disables the event a little after a sample, which can undo a refresh.
		ioctl(probe->fd, PERF_EVENT_IOC_ENABLE, 0);
		return;
	}
	delay = MAX(delay, PERF_PROBE_LEAST_DELAY);
	if (delay != probe->delay)
		ioctl(probe->fd, PERF_EVENT_IOC_PERIOD, &delay);
	probe->delay = delay;
	probe->is_armed = ioctl(probe->fd, PERF_EVENT_IOC_REFRESH, 1) == 0;
}

static void copy_out(const struct perf_probe *probe, uint64_t at, void *out, size_t size)
{
	const char *data = (const char *)probe->ring + getpagesize();
	size_t offset = at % RING_SIZE, first = MIN(size, RING_SIZE - offset);
	memcpy(out, data + offset, first);
	memcpy((char *)out + first, data, size - first);
}

static uint64_t word_at(const struct perf_probe *probe, uint64_t at)
{
	uint64_t word;
	copy_out(probe, at, &word, sizeof(word));
	return word;
}

// A sample is the ABI, the registers, the room for the stack, the stack, and how much of it is
// used.
static void read_sample(const struct perf_probe *probe, uint64_t at, pid_t tid,
			struct snapshot *snapshot)
{
	struct registers registers = {0};
	size_t used = 0;
	if (word_at(probe, at) == PERF_SAMPLE_REGS_ABI_64) {
		uint64_t values[REGISTER_COUNT];
		copy_out(probe, at + 8, values, sizeof(values));
		registers = registers_from_perf(registers_perf_mask(),
						(struct span){(char *)values, sizeof(values)});
		at += 8 + sizeof(values);
		uint64_t room = word_at(probe, at);
		used = room ? MIN(word_at(probe, at + 8 + room), STACK_SIZE) : 0;
		copy_out(probe, at + 8, snapshot->copy, used);
	}
	snapshot_init(snapshot, tid, &registers, used);
}

bool perf_probe_collect(struct perf_probe *probe, pid_t tid, struct snapshot *snapshot)
{
	if (!probe->is_armed)
		return false;
	uint64_t head = __atomic_load_n(&probe->ring->data_head, __ATOMIC_ACQUIRE);
	bool has_sample = false;
	struct perf_event_header header = {.size = 1};
	for (uint64_t at = probe->ring->data_tail; at < head && header.size; at += header.size) {
		copy_out(probe, at, &header, sizeof(header));
		if (header.type == PERF_RECORD_SAMPLE) {
			read_sample(probe, at + sizeof(header), tid, snapshot);
			has_sample = true;
		}
	}
	if (has_sample) {
		// In case it was enabled again just after it fired, which leaves it no limit.
		ioctl(probe->fd, PERF_EVENT_IOC_DISABLE, 0);
		probe->is_armed = false;
	}
	__atomic_store_n(&probe->ring->data_tail, head, __ATOMIC_RELEASE);
	return has_sample;
}

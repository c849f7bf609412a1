#include "sampler/capture/perf_probe.h"

#include <errno.h>
#include <sys/ioctl.h>

#include "base/file.h"

enum { RING_SIZE = 64 << 10 };

static int open_event(pid_t tid, bool with_kernel)
{
	struct perf_event_attr event =
		perf_snapshot_event(PERF_PROBE_LEAST_DELAY, PERF_PROBE_STACK_SIZE, with_kernel);
	event.wakeup_events = 1;
	return perf_open(&event, tid, -1);
}

int perf_probe_open_idle(void)
{
	return open_event(0, false);
}

bool perf_probe_open(struct perf_probe *probe, pid_t tid, bool with_kernel, int file_budget)
{
	int fd = open_event(tid, with_kernel);
	if (fd < 0)
		return false;
	*probe = (struct perf_probe){.delay = PERF_PROBE_LEAST_DELAY};
	if (fd >= file_budget)
		file_closep(&fd);
	else if (perf_ring_open(&probe->ring, fd, RING_SIZE))
		return true;
	errno = ENOMEM;
	return false;
}

void perf_probe_close(struct perf_probe *probe)
{
	perf_ring_close(&probe->ring);
	*probe = (struct perf_probe){0};
}

void perf_probe_arm(struct perf_probe *probe, int64_t delay)
{
	if (probe->is_armed) {
		// The kernel disables the event a little after a sample, which can undo a refresh.
		ioctl(probe->ring.fd, PERF_EVENT_IOC_ENABLE, 0);
		return;
	}
	delay = MAX(delay, PERF_PROBE_LEAST_DELAY);
	if (delay != probe->delay)
		ioctl(probe->ring.fd, PERF_EVENT_IOC_PERIOD, &delay);
	probe->delay = delay;
	probe->is_armed = ioctl(probe->ring.fd, PERF_EVENT_IOC_REFRESH, 1) == 0;
}

bool perf_probe_collect(struct perf_probe *probe, pid_t tid, struct snapshot *snapshot)
{
	struct perf_event_header header;
	for (uint64_t body; probe->is_armed && perf_ring_peek(&probe->ring, &header, &body);) {
		if (header.type == PERF_RECORD_SAMPLE) {
			// If it was enabled again just after it fired, it has no limit left.
			ioctl(probe->ring.fd, PERF_EVENT_IOC_DISABLE, 0);
			perf_ring_read_snapshot(&probe->ring, body + sizeof(uint64_t), tid,
						snapshot);
			snapshot->taken_at = (int64_t)perf_ring_word(&probe->ring, body);
			probe->is_armed = false;
		}
		perf_ring_drop(&probe->ring, header);
		if (!probe->is_armed)
			return true;
	}
	return false;
}

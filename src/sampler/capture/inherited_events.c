#include "sampler/capture/inherited_events.h"

#include <sys/ioctl.h>
#include <sys/sysinfo.h>
#include <sys/sysmacros.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "base/file.h"

enum {
	STACK_SIZE = 32 << 10,
	LARGEST_RING = 4 << 20,
	SMALLEST_RING = 256 << 10,
	ALL_RINGS = 64 << 20,
	MAX_EVENTS = 4096,
};

static struct perf_event_attr event_with_ids(int64_t period, bool with_kernel)
{
	struct perf_event_attr event = perf_snapshot_event(period, STACK_SIZE, with_kernel);
	event.sample_type |= PERF_SAMPLE_TID;
	event.sample_id_all = 1;
	return event;
}

// Each ring belongs to an event of our own that never fires, so that it outlasts the others.
static bool open_rings(struct inherited_events *probe, int cpus, size_t size)
{
	struct perf_event_attr event = event_with_ids(NANOS_PER_SECOND, false);
	event.watermark = 1;
	event.wakeup_watermark = (uint32_t)size / 4;
	for (int cpu = 0; cpu < cpus; cpu++) {
		struct cpu_ring ring = {.cpu = cpu};
		int fd = perf_open(&event, 0, cpu);
		if (fd < 0) // The CPU is offline.
			continue;
		if (!perf_ring_open(&ring.ring, fd, size))
			return false;
		vec_push(&probe->rings, ring);
	}
	return probe->rings.len > 0;
}

bool inherited_events_open(struct inherited_events *probe)
{
	int cpus = get_nprocs_conf();
	for (size_t size = LARGEST_RING; size >= SMALLEST_RING; size /= 2) {
		bool is_modest = size * (size_t)cpus <= ALL_RINGS || size == SMALLEST_RING;
		if (is_modest && open_rings(probe, cpus, size))
			return true;
		inherited_events_close(probe);
	}
	return false;
}

void inherited_events_close(struct inherited_events *probe)
{
	inherited_events_detach(probe);
	vec_for_each (ring, &probe->rings)
		perf_ring_close(&ring->ring);
	vec_deinit(&probe->rings);
	vec_deinit(&probe->events);
	vec_deinit(&probe->record);
}

static void close_events_from(struct inherited_events *probe, size_t first)
{
	for (; probe->events.len > first; probe->events.len--)
		file_closep(&vec_last(&probe->events));
}

void inherited_events_attach(struct inherited_events *probe, pid_t tid, int64_t period,
			     bool with_kernel, int file_budget)
{
	size_t first = probe->events.len;
	if (first + probe->rings.len > MAX_EVENTS)
		return;
	struct perf_event_attr event = event_with_ids(period, with_kernel);
	event.inherit = event.task = event.comm = event.comm_exec = event.mmap = event.mmap2 = 1;
	vec_for_each (ring, &probe->rings) {
		int fd = perf_open(&event, tid, ring->cpu);
		vec_push(&probe->events, fd);
		if (fd < 0 || fd >= file_budget ||
		    ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->ring.fd) != 0) {
			close_events_from(probe, first);
			return;
		}
	}
	for (size_t i = first; i < probe->events.len; i++)
		ioctl(probe->events.items[i], PERF_EVENT_IOC_ENABLE, 0);
}

void inherited_events_detach(struct inherited_events *probe)
{
	close_events_from(probe, 0);
}

// A sample has its time after its thread's ids, and any other record at its end.
static void find_next_time(struct cpu_ring *ring)
{
	struct perf_event_header header;
	uint64_t body;
	ring->next_time = UINT64_MAX;
	if (!perf_ring_peek(&ring->ring, &header, &body))
		return;
	size_t offset = header.type == PERF_RECORD_SAMPLE ? 8 : header.size - sizeof(header) - 8;
	ring->next_time = perf_ring_word(&ring->ring, body + offset);
}

// Whatever led to a record of before this moment is in some ring by now.
void inherited_events_begin_reading(struct inherited_events *probe)
{
	probe->horizon = (uint64_t)clock_monotonic();
	vec_for_each (ring, &probe->rings)
		find_next_time(ring);
}

static struct span read_text(struct cursor *cur)
{
	struct span rest = cursor_rest(cur);
	return span_head(rest, span_find_char(rest, '\0'));
}

static struct maps_line read_mapping(struct cursor *cur)
{
	struct maps_line line = {.range.start = cursor_u64(cur), .is_executable = true};
	line.range.limit = line.range.start + cursor_u64(cur);
	line.range.offset = cursor_u64(cur);
	uint32_t major = cursor_u32(cur), minor = cursor_u32(cur);
	line.device = makedev(major, minor);
	line.inode = cursor_u64(cur);
	cursor_take(cur, 16); // The inode's generation, the protection and the flags.
	line.path = read_text(cur);
	return line;
}

// Returns false for a record of no interest.
static bool parse_record(struct perf_event_header header, struct cursor cur,
			 struct inherited_record *record)
{
	*record = (struct inherited_record){.pid = (pid_t)cursor_u32(&cur)};
	if (header.type == PERF_RECORD_FORK)
		record->parent_pid = (pid_t)cursor_u32(&cur);
	record->tid = (pid_t)cursor_u32(&cur);
	switch (header.type) {
	case PERF_RECORD_FORK:
		record->kind = INHERITED_BORN;
		record->parent_tid = (pid_t)cursor_u32(&cur);
		return true;
	case PERF_RECORD_COMM:
		record->kind = header.misc & PERF_RECORD_MISC_COMM_EXEC ? INHERITED_EXEC
									: INHERITED_RENAMED;
		record->name = read_text(&cur);
		return true;
	case PERF_RECORD_MMAP2:
		record->kind = INHERITED_MAPPED;
		record->code = read_mapping(&cur);
		return true;
	case PERF_RECORD_SAMPLE:
		record->kind = INHERITED_SAMPLED;
		return true;
	default:
		record->kind = INHERITED_LOST;
		return header.type == PERF_RECORD_LOST;
	}
}

static struct cpu_ring *find_earliest(const struct inherited_events *probe)
{
	struct cpu_ring *earliest = NULL;
	vec_for_each (ring, &probe->rings)
		if (ring->next_time <= (earliest ? earliest->next_time : probe->horizon))
			earliest = ring;
	return earliest;
}

bool inherited_events_next(struct inherited_events *probe, struct inherited_record *record_out,
			   struct snapshot *snapshot)
{
	enum { IDS_AND_TIME = 16 };
	struct perf_event_header header;
	uint64_t body;
	for (struct cpu_ring *ring;
	     (ring = find_earliest(probe)) && perf_ring_peek(&ring->ring, &header, &body);) {
		bool is_sample = header.type == PERF_RECORD_SAMPLE;
		size_t size = is_sample ? IDS_AND_TIME : header.size - sizeof(header);
		vec_reserve(&probe->record, size);
		perf_ring_copy(&ring->ring, body, probe->record.items, size);
		bool is_wanted = parse_record(
			header, cursor_over((struct span){probe->record.items, size}), record_out);
		// The thread has often ended by now, but its process may live.
		if (is_sample)
			perf_ring_read_snapshot(&ring->ring, body + size, record_out->pid,
						snapshot);
		perf_ring_drop(&ring->ring, header);
		find_next_time(ring);
		if (is_wanted)
			return true;
	}
	return false;
}

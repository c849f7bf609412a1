#include "sampler/capture/long_calls.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>

#include "base/clock.h"
#include "target/live.h"

// A thread that has run for this long without sleeping is in no such call. A new one may be in its
// first, and not have had to sleep yet.
#define CALM_AFTER (5 * NANOS_PER_MILLI)
#define FIRST_SLEEP_WITHIN NANOS_PER_MILLI

// To find a thread asleep elsewhere says more than to find it running.
enum { SEEN_RUNNING = 1, SEEN_ASLEEP = 24, ASSURED = 96, ASSURED_OF_WRITER = 4 * ASSURED };

static uint64_t vector_size(const struct task *task, uint64_t address, uint64_t count)
{
	struct iovec pieces[16];
	if (count > ARRAY_LEN(pieces) ||
	    !target_read(live_target(task->tid), address, pieces, count * sizeof(*pieces)))
		return UINT64_MAX;
	uint64_t size = 0;
	for (size_t i = 0; i < count; i++)
		size += pieces[i].iov_len;
	return size;
}

// How many bytes a call would wait to move, at most. Its descriptor is the first argument.
static uint64_t awaited_bytes(const struct task *task, const struct task_call *call)
{
	const uint64_t *arguments = call->arguments;
	switch (call->syscall) {
	case SYS_write:
		return arguments[2];
	case SYS_writev:
	case SYS_pwritev2:
		return vector_size(task, arguments[1], arguments[2]);
	case SYS_sendfile:
		return arguments[3];
	case SYS_sendto:
		return arguments[3] & MSG_DONTWAIT ? 0 : arguments[2];
	case SYS_sendmsg:
		return arguments[2] & MSG_DONTWAIT ? 0 : UINT64_MAX;
	case SYS_sendmmsg:
		return arguments[3] & MSG_DONTWAIT ? 0 : UINT64_MAX;
	case SYS_recvfrom:
		return arguments[3] & MSG_WAITALL ? arguments[2] : 0;
	case SYS_recvmsg:
		return arguments[2] & MSG_WAITALL ? UINT64_MAX : 0;
	default:
		return 0;
	}
}

// Only fatal signals interrupt a write to a file, and a pipe takes a small one whole.
static bool can_be_cut(struct task *task, const struct task_call *call, uint64_t size)
{
	struct task_descriptor file;
	if (size < 2 || !task_read_descriptor(task, (int)call->arguments[0], &file) ||
	    file.flags & O_NONBLOCK)
		return false;
	enum { MEMORY_DEVICES = 1 }; // Such as /dev/null.
	mode_t mode = file.status.st_mode;
	return S_ISSOCK(mode) || (S_ISFIFO(mode) && size > PIPE_BUF) ||
	       (S_ISCHR(mode) && major(file.status.st_rdev) != MEMORY_DEVICES);
}

void long_calls_note_blocked(struct long_calls *calls, struct task *task,
			     const struct task_call *call)
{
	calls->are_made = calls->are_made || can_be_cut(task, call, awaited_bytes(task, call));
	calls->assurance = MIN(calls->assurance + SEEN_ASLEEP, ASSURED_OF_WRITER);
}

// A large write that did not have to wait this time may do so the next.
void long_calls_note_stopped(struct long_calls *calls, struct task *task,
			     const struct task_call *call)
{
	calls->sleeps++;
	uint64_t size = awaited_bytes(task, call);
	bool is_whole = call->result >= 0 && ((uint64_t)call->result == size || size == UINT64_MAX);
	if (!is_whole || call->result > PIPE_BUF)
		calls->are_made |= can_be_cut(task, call, size);
}

static bool is_assured(const struct long_calls *calls)
{
	return calls->assurance >= (calls->writes_much ? ASSURED_OF_WRITER : ASSURED);
}

static void read_counts(struct long_calls *calls, struct task *task, struct task_times times)
{
	struct task_writes old = calls->writes;
	if (!calls->writes_much && task_read_writes(task, &calls->writes) &&
	    calls->writes.bytes - old.bytes > (calls->writes.calls - old.calls) * PIPE_BUF) {
		calls->writes_much = true;
		calls->assurance = 0;
	}
	uint64_t sleeps;
	if (is_assured(calls) || !task_read_sleeps(task, &sleeps) || sleeps <= calls->sleeps)
		return;
	calls->sleeps = sleeps;
	calls->calm_from = times.run + CALM_AFTER;
}

bool long_calls_are_suspected(struct long_calls *calls, struct task *task, struct task_times times)
{
	if (calls->slices != times.slices)
		read_counts(calls, task, times);
	calls->slices = times.slices;
	return times.run < MAX(calls->calm_from, FIRST_SLEEP_WITHIN) && !is_assured(calls);
}

bool long_calls_watch(struct long_calls *calls, struct task *task)
{
	struct task_call call;
	struct task_times times;
	enum task_state state = task_read_state(task, &call);
	if (!task_read_times(task, &times))
		return false;
	// A thread that gets no CPU shows nothing new.
	if (times.slices != calls->slices && state == TASK_BLOCKED)
		long_calls_note_blocked(calls, task, &call);
	else if (times.slices != calls->slices)
		calls->assurance += SEEN_RUNNING;
	calls->slices = times.slices;
	return !calls->are_made && !is_assured(calls);
}

void long_calls_note_end(const struct long_calls *calls, struct long_calls *siblings)
{
	siblings->are_made |= calls->are_made;
	siblings->assurance =
		siblings->are_made
			? 0
			: MIN(MAX(siblings->assurance, calls->assurance) + SEEN_ASLEEP, ASSURED);
}

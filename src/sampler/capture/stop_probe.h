// sampler/capture/stop_probe.h: stops a running thread for a moment with ptrace, where there are no
// perf events. All calls must come from one thread that has no children. When that thread ends, by
// whatever means, the kernel lets go of all that it holds.
#pragma once

#include <time.h>

#include "target/task.h"

// False under a seccomp filter that refuses ptrace.
bool stop_probe_is_allowed(void);

struct stop_probe {
	timer_t alarm; // Ends a wait. Other ways would take signals meant for other threads.
};

struct error *stop_probe_init(struct stop_probe *probe);
void stop_probe_deinit(struct stop_probe *probe);

// The thread stops when it next has a CPU. Returns false if it is gone, or held by another tracer.
bool stop_probe_request(pid_t tid);

struct stop_event {
	pid_t tid;
	bool has_ended; // Else it is stopped until stop_probe_release().
	int exit_status;
	int signal; // One that it was about to receive.
};

enum stop_wait { STOP_HAPPENED, STOP_NOT_YET, STOP_NONE_REQUESTED };

// Waits until the deadline on the monotonic clock, or with 0 not at all.
enum stop_wait stop_probe_wait(struct stop_probe *probe, int64_t deadline,
			       struct stop_event *event_out);

void stop_probe_release(const struct stop_event *event);

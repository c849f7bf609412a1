#include "sampler/capture/stop_probe.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

// It is ignored by default, and nothing else here uses it.
#define ALARM_SIGNAL SIGURG

// The alarm repeats, in case it first rings just before the wait begins.
enum { ALARM_REPEAT_NANOS = 500000 };

bool stop_probe_is_allowed(void)
{
	// No process traces itself, so a call that gets past the filters finds nothing.
	return ptrace(PTRACE_INTERRUPT, getpid(), NULL, NULL) != 0 && errno == ESRCH;
}

static void on_alarm(UNUSED int signal_number)
{
}

struct error *stop_probe_init(struct stop_probe *probe)
{
	sigaction(ALARM_SIGNAL, &(struct sigaction){.sa_handler = on_alarm}, NULL);
	sigset_t alarm;
	sigemptyset(&alarm);
	sigaddset(&alarm, ALARM_SIGNAL);
	pthread_sigmask(SIG_UNBLOCK, &alarm, NULL);

	struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = ALARM_SIGNAL};
	event._sigev_un._tid = gettid();
	if (timer_create(CLOCK_MONOTONIC, &event, &probe->alarm) != 0)
		return error_errno(errno, "cannot make a timer");
	return NULL;
}

void stop_probe_deinit(struct stop_probe *probe)
{
	timer_delete(probe->alarm);
}

// Unlike PTRACE_ATTACH, this sends no signal, so job control goes on as if we were not there.
bool stop_probe_request(pid_t tid)
{
	if (ptrace(PTRACE_SEIZE, tid, NULL, NULL) != 0)
		return false;
	ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
	return true;
}

static void set_alarm(struct stop_probe *probe, int64_t deadline)
{
	struct itimerspec when = {
		.it_value = {deadline / NANOS_PER_SECOND, deadline % NANOS_PER_SECOND},
		.it_interval = {.tv_nsec = ALARM_REPEAT_NANOS},
	};
	timer_settime(probe->alarm, TIMER_ABSTIME, &when, NULL);
}

enum stop_wait stop_probe_wait(struct stop_probe *probe, int64_t deadline,
			       struct stop_event *event_out)
{
	// A stop is only peeked at. So the kernel still has its signal to deliver if we are killed.
	const int ours = WEXITED | __WALL | __WNOTHREAD, peek = ours | WSTOPPED | WNOWAIT;
	siginfo_t info = {0};
	if (deadline)
		set_alarm(probe, deadline);
	int failure = waitid(P_ALL, 0, &info, deadline ? peek : peek | WNOHANG) == 0 ? 0 : errno;
	if (deadline)
		set_alarm(probe, 0);
	if (failure || !info.si_pid)
		return failure == ECHILD ? STOP_NONE_REQUESTED : STOP_NOT_YET;

	*event_out = (struct stop_event){.tid = info.si_pid};
	if (info.si_code == CLD_TRAPPED) {
		bool is_ptrace_event = info.si_status >> 8;
		event_out->signal = is_ptrace_event ? 0 : info.si_status;
		return STOP_HAPPENED;
	}
	event_out->has_ended = true;
	event_out->exit_status = info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status;
	// Until we have taken note of its end, its parent cannot.
	waitid(P_PID, (id_t)event_out->tid, &info, ours | WNOHANG);
	return STOP_HAPPENED;
}

void stop_probe_release(const struct stop_event *event)
{
	ptrace(PTRACE_DETACH, event->tid, NULL, (long)event->signal);
}

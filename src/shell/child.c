#include "shell/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

// While a job runs, these are blocked and taken one by one, so none can slip in between two calls.
static sigset_t job_signals(void)
{
	sigset_t signals;
	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGCHLD);
	return signals;
}

// Like fork(). In the child, `fd` takes the place of `stream`, unless it is negative.
static pid_t fork_with(int fd, int stream)
{
	pid_t pid = fork();
	if (pid != 0)
		return pid;
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	signal(SIGINT, SIG_DFL);
	signal(SIGPIPE, SIG_DFL);
	sigset_t signals = job_signals();
	sigprocmask(SIG_UNBLOCK, &signals, NULL);
	if (fd >= 0)
		dup2(fd, stream);
	return 0;
}

// exit() would move a standard input that is a file back to what the child had read of it.
static _Noreturn void end_child(const struct job *job, struct error *err)
{
	if (err)
		diag_fail(job->diag, err);
	_exit(0);
}

// Gives the descriptor that the command reads from. The caller closes it and waits for the command.
static struct error *start_pipe_command(const struct job *job, pid_t *pid_out, int *fd_out)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) != 0)
		return error_errno(errno, "cannot make a pipe");
	CLEANUP(file_closep) int input = ends[0];
	*fd_out = ends[1];
	*pid_out = fork_with(input, STDIN_FILENO);
	if (*pid_out == 0) {
		execl("/bin/sh", "sh", "-c", job->pipe_command, (char *)NULL);
		end_child(job, error_errno(errno, "cannot run /bin/sh"));
	}
	return *pid_out < 0 ? error_errno(errno, "cannot run /bin/sh") : NULL;
}

// Returns the signal that ended the child, or 0.
static int wait_for(pid_t child)
{
	sigset_t signals = job_signals();
	int status = 0;
	while (child > 0 && waitpid(child, &status, WNOHANG) == 0) {
		siginfo_t info;
		// A Ctrl-C from the terminal has reached the child already.
		if (sigwaitinfo(&signals, &info) == SIGINT && info.si_code != SI_KERNEL)
			kill(child, SIGINT);
	}
	return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

static struct error *run_children(const struct job *job)
{
	pid_t reader = -1;
	CLEANUP(file_closep) int output = -1;
	if (job->pipe_command)
		TRY(start_pipe_command(job, &reader, &output));
	pid_t worker = fork_with(output, STDOUT_FILENO);
	if (worker == 0)
		end_child(job, job->run(job->context));
	int failure = worker < 0 ? errno : 0;
	file_closep(&output);

	int ending = wait_for(worker);
	if (wait_for(reader) == SIGINT || ending == SIGINT)
		diag_note(job->diag, "\nInterrupted");
	if (ending && ending != SIGINT && ending != SIGPIPE)
		return error_new("the command was ended by a signal: %s", strsignal(ending));
	return failure ? error_errno(failure, "cannot start the command") : NULL;
}

struct error *job_run(const struct job *job)
{
	sigset_t signals = job_signals(), before;
	signal(SIGCHLD, SIG_DFL); // If it came to us ignored, none would ever arrive.
	sigprocmask(SIG_BLOCK, &signals, &before);
	struct error *err = run_children(job);
	while (sigtimedwait(&signals, NULL, &(struct timespec){0}) > 0)
		; // A late Ctrl-C was still meant for the job.
	sigprocmask(SIG_SETMASK, &before, NULL);
	return err;
}

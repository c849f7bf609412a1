#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

enum { READ_BYTES = 64 << 10, QUOTED_BYTES = 400 };

static bool is_executable(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

bool process_is_installed(const char *program)
{
	if (strchr(program, '/'))
		return is_executable(program);
	struct span rest = span_of(getenv("PATH") ? getenv("PATH") : "/bin:/usr/bin");
	for (struct span folder; span_next_field(&rest, ':', &folder);) {
		AUTO_FREE char *path = memory_printf("%.*s/%s", SPAN_ARG(folder), program);
		if (folder.len && is_executable(path))
			return true;
	}
	return false;
}

// Returns 0, or the errno of the failure.
static int spawn(const char *const *argv, const int streams[3], short flags, pid_t *pid_out)
{
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	for (int i = 0; i < 3; i++)
		posix_spawn_file_actions_adddup2(&actions, streams[i], i);

	// The program must not inherit the signals that we ignore or block.
	sigset_t all, none;
	sigfillset(&all);
	sigemptyset(&none);
	posix_spawnattr_t attributes;
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes,
				 (short)(flags | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK));

	int failure = posix_spawnp(pid_out, argv[0], &actions, &attributes, (char **)argv, environ);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	return failure;
}

static int wait_for(pid_t pid)
{
	int status = 0;
	while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
		;
	return status;
}

// It is an error if the wait ends before the stream does.
static struct error *read_stream(int fd, const struct process_request *request, struct buffer *out)
{
	int seconds = request->timeout_seconds;
	int64_t deadline = clock_monotonic() + seconds * NANOS_PER_SECOND;
	for (;;) {
		int64_t left = (deadline - clock_monotonic()) / NANOS_PER_MILLI;
		if (seconds && left <= 0)
			return error_new("%s did not finish in %d s", request->argv[0], seconds);
		struct pollfd watched[] = {{fd, POLLIN},
					   {request->client ? *request->client : -1, POLLRDHUP}};
		if (poll(watched, 2, seconds ? (int)MIN(left, INT32_MAX) : -1) <= 0)
			continue;
		if (watched[1].revents)
			return error_new("nobody waits for %s any more", request->argv[0]);
		ssize_t got = read(fd, buffer_reserve(out, READ_BYTES), READ_BYTES);
		if (got > 0)
			out->len += (size_t)got;
		else if (got == 0 || errno != EINTR)
			return NULL;
	}
}

static struct error *describe_ending(const char *program, int status, int complaints)
{
	if (WIFEXITED(status) && WEXITSTATUS(status) == 0)
		return NULL;
	char text[QUOTED_BYTES];
	ssize_t len = pread(complaints, text, sizeof(text), 0);
	struct span quoted = span_trim((struct span){text, len > 0 ? (size_t)len : 0});
	return error_new("%s ended with %s %d%s%.*s", program,
			 WIFEXITED(status) ? "status" : "signal",
			 WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status),
			 quoted.len ? ": " : "", SPAN_ARG(quoted));
}

struct error *process_run(const struct process_request *request, struct buffer *out)
{
	const char *program = request->argv[0];

	// With input and complaints in memory files there is one pipe, and so no deadlock.
	CLEANUP(file_closep) int input = memfd_create("input", MFD_CLOEXEC);
	CLEANUP(file_closep) int complaints = memfd_create("complaints", MFD_CLOEXEC);
	int ends[2];
	if (input < 0 || complaints < 0 || file_write_all(input, request->input) != 0 ||
	    lseek(input, 0, SEEK_SET) != 0 || pipe2(ends, O_CLOEXEC) != 0)
		return error_errno(errno, "cannot run %s", program);
	CLEANUP(file_closep) int results = ends[0];

	pid_t pid;
	int failure = spawn(request->argv, (int[]){input, ends[1], complaints}, 0, &pid);
	close(ends[1]);
	if (failure == ENOENT && request->package)
		return error_new("cannot find the program %s; install the package %s", program,
				 request->package);
	if (failure)
		return error_errno(failure, "cannot run %s", program);

	struct error *unfinished = read_stream(results, request, out);
	if (!unfinished)
		return describe_ending(program, wait_for(pid), complaints);
	kill(pid, SIGKILL);
	wait_for(pid);
	return unfinished;
}

struct error *process_start_detached(const char *const *argv)
{
	CLEANUP(file_closep) int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
	pid_t pid;
	int failure = nothing < 0 ? errno
				  : spawn(argv, (int[]){nothing, nothing, nothing},
					  POSIX_SPAWN_SETSID, &pid);
	return failure ? error_errno(failure, "cannot run %s", argv[0]) : NULL;
}

struct error *process_start_reader(const char *const *argv, pid_t *pid_out, int *fd_out)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) != 0)
		return error_errno(errno, "cannot run %s", argv[0]);
	CLEANUP(file_closep) int input = ends[0];
	int failure = spawn(argv, (int[]){input, STDOUT_FILENO, STDERR_FILENO}, 0, pid_out);
	if (failure) {
		close(ends[1]);
		return error_errno(failure, "cannot run %s", argv[0]);
	}
	*fd_out = ends[1];
	return NULL;
}

#include "target/launch.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "target/access.h"

// The child waits for a go-ahead. If it then cannot become the command, it sends back why.
static _Noreturn void run_child(const char *const *argv, int channel)
{
	char go;
	if (read(channel, &go, 1) == 1) {
		execvp(argv[0], (char *const *)argv);
		int failure = errno;
		send(channel, &failure, sizeof(failure), MSG_NOSIGNAL);
	}
	_exit(EXIT_FAILURE);
}

static struct error *release(pid_t pid, int channel)
{
	TRY(access_check(pid));
	int failure = 0;
	send(channel, "", 1, MSG_NOSIGNAL);
	TEMP_FAILURE_RETRY(read(channel, &failure, sizeof(failure)));
	return failure ? error_errno(failure, "cannot run it") : NULL;
}

struct error *launch_command(const char *const *argv, pid_t *pid_out)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return error_errno(errno, "cannot run it");
	*pid_out = fork();
	if (*pid_out == 0) {
		close(ends[0]);
		run_child(argv, ends[1]);
	}
	struct error *err = *pid_out < 0 ? error_errno(errno, "cannot run it") : NULL;
	close(ends[1]);
	if (!err)
		err = release(*pid_out, ends[0]);
	close(ends[0]);
	if (err && *pid_out > 0)
		waitpid(*pid_out, NULL, 0);
	return err;
}

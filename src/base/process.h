// base/process.h: runs other programs, from an argument vector and never through a shell.
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"

struct process_request {
	const char *const *argv; // NULL ends it. argv[0] is sought on PATH.
	const char *package;	 // The Debian package to name when the program is missing.
	struct span input;	 // Its standard input.
	int timeout_seconds;	 // It is killed after this; 0 means never.
	const int *client;	 // If set, a socket: it is killed once the other end hangs up.
};

// Appends the program's standard output to `out`. It is an error if the program is missing, runs
// out of time or ends with a status other than 0; the error quotes its standard error.
struct error *process_run(const struct process_request *request, struct buffer *out);

// Starts a program, such as a viewer, and leaves it running with no input or output.
struct error *process_start_detached(const char *const *argv);

// Starts a program that reads what is written to `fd_out`, and writes where we do. The caller
// closes that, and waits for it.
struct error *process_start_reader(const char *const *argv, pid_t *pid_out, int *fd_out);

// Whether a program of this name is on PATH.
bool process_is_installed(const char *program);

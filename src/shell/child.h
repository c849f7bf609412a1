// shell/child.h: runs one command in a child process. The child shares the loaded profile, Ctrl-C
// ends it alone, and all the memory that it took goes back.
#pragma once

#include "base/diag.h"

struct job {
	struct error *(*run)(const void *context); // Called in the child, which reports its error.
	const void *context;
	const char *pipe_command; // If set, /bin/sh runs it with the child's output as its input.
	struct diag *diag;
};

// Waits for the job. Being interrupted is no error.
struct error *job_run(const struct job *job);

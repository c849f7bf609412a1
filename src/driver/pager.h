// driver/pager.h: standard output, through $PAGER if it is a terminal that the text would overflow.
#pragma once

#include <signal.h>

#include "base/diag.h"
#include "base/output.h"

struct pager {
	struct output output; // Write to its buffer. Do not move the struct once it is open.
	struct diag *diag;

	// While the pager runs, messages wait, and the keys that send signals are for it alone.
	pid_t pid;
	FILE *messages;
	struct sigaction before[3];
};

void pager_open(struct pager *pager, struct diag *diag);

// Writes what is left. A reader who leaves early is no failure.
struct error *pager_commit(struct pager *pager);

// Waits until the reader leaves. All zeros is safe to pass.
void pager_deinit(struct pager *pager);

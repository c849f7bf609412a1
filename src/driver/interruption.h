// driver/interruption.h: lets a signal end a recording without losing it.
#pragma once

#include <signal.h>
#include <stdatomic.h>

#include "base/macros.h"

// All zeros catches nothing. Only one may be active, and a signal that is ignored stays so.
struct interruption {
	const atomic_int *has_come; // Not 0 after a signal. NULL unless any was caught.
	struct sigaction before_ctrl_c, before_endings[2];
	bool defers_endings;
};

// The first Ctrl-C is for the recording alone, and the second ends the program.
void interruption_catch_ctrl_c(struct interruption *interruption);
void interruption_release_ctrl_c(struct interruption *interruption);

// SIGTERM and SIGHUP, however many, end the program only in interruption_deinit().
void interruption_defer_endings(struct interruption *interruption);
void interruption_deinit(struct interruption *interruption);

// driver/interruption.h: lets the first Ctrl-C end a recording, and not the program.
#pragma once

#include <signal.h>
#include <stdatomic.h>

#include "base/macros.h"

// All zeros catches nothing.
struct interruption {
	const atomic_int *has_come; // Not 0 after a Ctrl-C. NULL unless it is being caught.
	struct sigaction before;
};

// Only one may be active. Where SIGINT is ignored, it stays so.
void interruption_catch(struct interruption *interruption);
void interruption_deinit(struct interruption *interruption);

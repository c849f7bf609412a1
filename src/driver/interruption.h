// driver/interruption.h: lets the first Ctrl-C, SIGTERM or SIGHUP end a recording without losing
// it.
#pragma once

#include <signal.h>
#include <stdatomic.h>

#include "base/macros.h"

enum { INTERRUPTION_SIGNALS = 3 };

// All zeros catches nothing.
struct interruption {
	const atomic_int *has_come; // The signal that came, or 0. NULL unless they were caught.
	struct sigaction before[INTERRUPTION_SIGNALS];
};

// Only one may be active. A signal that is ignored stays so.
void interruption_catch(struct interruption *interruption);
void interruption_release(struct interruption *interruption);

// Ends the program if SIGTERM or SIGHUP came. Ctrl-C was meant for the recording alone.
void interruption_obey(const struct interruption *interruption);

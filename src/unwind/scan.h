// unwind/scan.h: finds the frame pointer of a thread that was not stopped to ask for it.
#pragma once

#include "unwind/walker.h"

// For a walker that stopped with UNWIND_LOST_REGISTER. Searches the stack for the frame's return
// address, and sets the register to match. It takes only one from which a chain of calls that
// agrees with the code leads to the outermost frame, and returns false if there is none.
bool scan_for_register(struct walker *walker, struct unwind_stepper stepper);

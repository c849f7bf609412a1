// format/text/hex_mask.h: makes texts equal that differ only in their addresses.
#pragma once

#include "base/cpu.h"
#include "base/span.h"

// Copies the text, with a 0 for each of the digits 0-9 and a-f that follow a "0x".
void hex_mask_copy(enum cpu_level level, struct span text, char *out);

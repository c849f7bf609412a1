// format/dump/native/sanitizer.h: the reports of AddressSanitizer and its kin, which look like
// gdb's.
#pragma once

#include "base/span.h"

// The line comes trimmed.
bool sanitizer_is_frame(struct span line);

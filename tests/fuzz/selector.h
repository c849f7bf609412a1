// The fuzz target for the selectors of store: sources, which the web interface takes from a URL.
#pragma once

#include "base/span.h"

// Aborts if a selector does not read back as it was printed.
void fuzz_selector(struct span input);

// The protocols of stacktop serve. An input is a line that chooses the parameters, and then the
// body.
#pragma once

#include "base/span.h"

// The line is "name format from until sampleRate units aggregationType Content-Encoding
// Content-Type", with tabs between.
void fuzz_ingest(struct span input);
void fuzz_connect(struct span input);

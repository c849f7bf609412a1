// The fuzz targets for profiles. They abort if the input yields one that does not hold together.
#pragma once

#include "format/reader.h"

void fuzz_reader(const struct reader *reader, struct span input);

// All that a source goes through: unpacking, the clean-up of pasted text, and any reader.
void fuzz_any_reader(struct span input);

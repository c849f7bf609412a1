// format/legacy/jemalloc.h: jemalloc's heap profiles.
#pragma once

#include "format/reader.h"

extern const struct reader jemalloc_reader;

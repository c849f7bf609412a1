// format/perf/perf_script.h: what `perf script` prints, with call chains or without.
#pragma once

#include "format/reader.h"

extern const struct reader perf_script_reader;

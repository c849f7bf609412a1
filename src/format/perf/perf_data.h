// format/perf/perf_data.h: the file or stream that `perf record` writes. Its parts are in
// format/perf/.
#pragma once

#include "format/reader.h"

extern const struct reader perf_data_reader;

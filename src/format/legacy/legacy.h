// format/legacy/legacy.h: the formats from before profile.proto, which pprof still reads.
// Their samples are kept as they come, unmerged, since -raw and -traces show that.
#pragma once

#include "format/reader.h"

extern const struct reader binary_cpu_reader; // gperftools, and its Java dialect.
extern const struct reader heap_text_reader;  // gperftools and Go; growth too.
extern const struct reader count_text_reader; // Go's goroutine, threadcreate and custom profiles.
extern const struct reader contention_text_reader; // C++ locks; Go's block and mutex profiles.
extern const struct reader threadz_reader;
extern const struct reader java_text_reader; // Heap and contention.

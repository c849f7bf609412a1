// format/perf/replay.h: the kernel's records in the order of their times.
//
// perf writes one CPU's buffer after another, so a sample can stand before the record of the
// mapping that it falls in. A mark after each round over the CPUs bounds how far.
#pragma once

#include "format/perf/file.h"

// The record is borrowed for the call.
typedef struct error *perf_record_handler(void *context, const struct perf_record *record);

// Unpacks and sorts the records, and hands on those of the kernel and of hardware traces.
// The file learns from the others.
struct error *perf_replay(struct perf_file *file, perf_record_handler *handle, void *context);

// format/jfr/jfr.h: Java Flight Recorder's files, as the JDK and async-profiler write them.
#pragma once

#include "format/reader.h"

extern const struct reader jfr_reader;

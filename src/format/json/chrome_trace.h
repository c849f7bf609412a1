// format/json/chrome_trace.h: the JavaScript samples in a trace of Chrome or Node.
#pragma once

#include "format/reader.h"

extern const struct reader chrome_trace_reader;

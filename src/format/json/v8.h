// format/json/v8.h: the .cpuprofile and .heapprofile files of Node.js, Deno and Chrome.
#pragma once

#include "format/reader.h"

extern const struct reader v8_reader;

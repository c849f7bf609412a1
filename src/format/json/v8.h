// format/json/v8.h: the .cpuprofile and .heapprofile files of Node.js, Deno and Chrome.
#pragma once

#include "codec/json.h"
#include "format/reader.h"
#include "model/builder.h"

extern const struct reader v8_reader;

// The frame of a node of the call tree, or NO_INDEX for the root. A line of 0 stands for the start
// of the function.
uint32_t v8_location(struct builder *builder, const struct json *node, int64_t line);

// format/verbatim.h: frames whose names are final. They get no system name, so the demangler does
// not take a script's "render(<anonymous>)" for C++ and shorten it.
#pragma once

#include "model/builder.h"

struct verbatim_frame {
	struct span name, file;
	int64_t line, column;
	int64_t start_line; // Of the function. It tells apart those that share a name.
};

static inline uint32_t verbatim_location(struct builder *builder, struct verbatim_frame frame)
{
	struct function function = {.name = profile_intern(builder->profile, frame.name)};
	function.file = profile_intern(builder->profile, frame.file);
	function.start_line = frame.start_line;
	struct line line = {builder_function(builder, function), frame.line, frame.column};
	return builder_location(builder, (struct location){.mapping = NO_INDEX}, &line, 1);
}

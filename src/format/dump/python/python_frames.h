// format/dump/python/python_frames.h: what Python's kinds of dump have in common.
#pragma once

#include "base/path.h"
#include "format/dump/dump.h"
#include "object/demangle/python_name.h"

// The frame must be that of the current line.
static inline void python_frames_add(struct dump *dump, struct span function, struct span file,
				     int64_t line_number)
{
	if (dump_repeat_frame(dump))
		return;
	dump->name.len = 0;
	python_name_add(&dump->name, file, function);
	dump_final_frame(dump, buffer_span(&dump->name), file, line_number);
	dump_remember_frame(dump);
}

// Exit handlers, greenlets and callbacks from C start anywhere, so only these frames tell a cut.
static inline enum last_stack python_judge_root(struct span name, struct span file)
{
	return span_is(path_base(file), "threading.py") &&
			       (span_ends_with(name, ":run") ||
				span_ends_with(name, ":_bootstrap_inner"))
		       ? LAST_STACK_CUT
		       : LAST_STACK_UNKNOWN;
}

// format/dump/python_roots.h: where a Python thread cannot start.
#pragma once

#include "base/path.h"
#include "format/text/last_stack.h"
#include "format/text/lines.h"

// Exit handlers, greenlets and callbacks from C start anywhere, so only these frames tell a cut.
static inline enum last_stack python_judge_root(struct span name, struct span file)
{
	return span_is(path_base(file), "threading.py") &&
			       token_is_among(name, "run _bootstrap_inner")
		       ? LAST_STACK_CUT
		       : LAST_STACK_UNKNOWN;
}

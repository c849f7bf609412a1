// format/perf/script_lines.h: the kinds of line that `perf script` prints. Any field may be absent.
//
//	THREAD PID/TID [CPU] SECONDS: PERIOD EVENT: REST
//		ADDRESS SYMBOL+0xOFFSET (FILE)
//	  SOURCE:LINE
#pragma once

#include "base/span.h"

struct script_heading {
	struct span thread, event;
	struct span rest; // A tracepoint's details, or the only frame if there are no call chains.
	int32_t pid, tid; // Or PERF_NO_ID.
	uint64_t time, period;
	bool has_time, has_period;
};

struct script_frame {
	uint64_t address;
	struct span symbol, file;
};

// Any line can be read as a heading. This says whether its shape proves that it is one.
bool script_parse_heading(struct span line, struct script_heading *heading_out);

// A sample without a call chain, with any fields. Only the padding shows which is the address.
bool script_parse_flat_sample(struct span line, struct script_heading *heading_out);

bool script_parse_frame(struct span line, struct script_frame *frame_out);

// What follows a frame with `-F +srcline`. The number is 0 where perf found no source.
bool script_parse_source(struct span line, struct span *file_out, int64_t *number_out);

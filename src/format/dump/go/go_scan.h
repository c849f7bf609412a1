// format/dump/go/go_scan.h: finds the goroutines that stand in a text just as Go prints them.
//
// Most goroutines of a large dump differ from an earlier one only in their number, their wait and
// their arguments. Each gets a key that leaves those out, so that one of a kind has to be read.
#pragma once

#include "format/text/scan.h"
#include "format/text/text_map.h"

// A heading, frames, perhaps a creator, and a blank line.
struct go_record {
	struct text_key key;
	struct span text;
	const char *frames_end;
	uint32_t minutes, line_count;
	bool has_creator;
};

struct go_piece {
	struct span text;
	VEC(struct go_record) records; // Any other text may lie between them.
};

// Its results are of struct go_piece. It takes no context.
extern const struct scanner go_scanner;

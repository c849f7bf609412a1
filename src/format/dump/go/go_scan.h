// format/dump/go/go_scan.h: cuts a dump into goroutines, and tells which of them are alike.
//
// Most goroutines of a large dump differ from an earlier one only in numbers that no sample holds.
// Each gets a key that leaves those out, so that only one of a kind has to be read.
#pragma once

#include "format/text/scan.h"
#include "format/text/text_map.h"

// All from one heading up to the next.
struct go_record {
	// Without the goroutine's number and wait, its creator's number, and digits after "0x".
	struct text_key key;
	struct span text;
	uint32_t minutes;
};

struct go_piece {
	struct span text;
	VEC(struct go_record) records; // They do not cover the ends of the text.
};

// Its results are of struct go_piece. It takes no context.
extern const struct scanner go_scanner;

// format/text/scan.h: shares the reading of a large text among the cores, in little memory.
//
// The text is cut into pieces of whole lines. Other threads run ahead and do what needs no state:
// they fetch a piece, split it and hash its parts. The reader takes their results in order, so what
// it builds cannot depend on the number of cores. The pages of a mapped file are given back behind
// it, and stay valid.
#pragma once

#include "base/file.h"

struct scanner {
	size_t result_size;
	// It may run on any thread. The result is all zeros, or that of an earlier piece.
	void (*scan)(const void *context, struct span piece, void *result);
	void (*deinit)(void *result);
};

// The input, the scanner and the context must outlive the scan.
struct scan *scan_start(struct blob input, const struct scanner *scanner, const void *context);

// A guard. It may end the scan early.
void scan_destroyp(struct scan **guarded);

// The result for the next piece, which may be empty, or NULL at the end. It lasts until the next
// call.
const void *scan_next(struct scan *scan);

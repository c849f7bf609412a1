// format/counted/counted.h: stacks that a tool has counted already. Each lists its frames, the leaf
// first, and has a number.
#pragma once

#include "format/dump/dump.h"
#include "format/reader.h"

extern const struct reader bpftrace_reader, bcc_reader, dtrace_reader, pt_pmp_reader;

// Takes "+OFFSET" off a symbol. An address in its place gives the empty span.
struct span counted_name(struct span symbol);

// Adds a frame to the open stack. Without a name it is shown as its library, which may be empty.
void counted_add_frame(struct dump *dump, struct span symbol, struct span library);

// Whether the line is a count and nothing else.
bool counted_parse_count(struct span line, int64_t *count_out);

// These tools print the counts in rising order, so a smaller one at the very end is cut short.
bool counted_is_cut(const struct dump *dump, int64_t count, int64_t count_before);

// The open stack has its user part in the first `depth` frames, and then the kernel's, which that
// part calls.
void counted_put_kernel_first(struct dump *dump, size_t depth);

// Closes the open stack, which may have no frames, with one value per sample type.
struct error *counted_close(struct dump *dump, const int64_t *values);

// A stack that is still open lacks its count.
struct error *counted_finish(struct dump *dump, struct diag *diag);

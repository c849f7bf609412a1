// format/dump/native/native_frames.h: the numbered frames of native debuggers, "#0" being the leaf.
#pragma once

#include "format/dump/dump.h"
#include "format/dump/native/repeats.h"

struct native_frame {
	uint64_t number;
	struct span name; // Empty or "??" if unknown.
	struct span file, library;
	int64_t line_number;
};

// Takes "#N" or "# N", and the white space after it.
bool native_frames_take_number(struct span *rest, uint64_t *number_out);

// Sets the file and line from "FILE:LINE" or "FILE:LINE:COLUMN", if the text is that.
bool native_frames_parse_place(struct span place, struct native_frame *frame);

// Call it once all is read, for the names to be shortened as object/demangle/printed_name.h says.
void native_frames_mark_printed(struct profile *profile);

// Adds the frame to the open thread, whatever its number. Without a name it is its library.
void native_frames_add(struct dump *dump, struct native_frame frame);

// Marks the names as printed, and warns of any gaps in the frames' numbers.
void native_frames_finish(struct profile *profile, size_t missing_frames, struct diag *diag);

// Start from {.dump = dump_start(...)}.
struct native_dump {
	struct dump dump;
	uint64_t next_number;
	bool has_heading;	// The open thread has one.
	bool threads_are_due;	// More must follow the open one.
	bool moment_has_passed; // Since the open thread began.
	size_t missing_frames;
	struct repeats repeats;
};

static inline void native_dump_deinit(struct native_dump *native)
{
	dump_deinit(&native->dump);
	repeats_deinit(&native->repeats);
}

// The judge is optional.
void native_dump_open_thread(struct native_dump *native, struct span name, root_judge *judge);

// The current line shows that the stacks after it are of another moment.
void native_dump_next_moment(struct native_dump *native);

// On Linux a thread starts in clone or _start. Go and coroutines have entries of their own.
enum last_stack native_frames_judge_root(struct span name, struct span file);

// Frame 0 starts a stack, with or without a heading.
void native_dump_add(struct native_dump *native, struct native_frame frame);

// Whether the text breaks off in one of the indented lines below a frame.
bool native_dump_breaks_off_in_detail(const struct native_dump *native);

// The current line is neither a frame nor a whole heading, which starts with `heading_word`.
void native_dump_other_line(struct native_dump *native, const char *heading_word);

struct error *native_dump_finish(struct native_dump *native, struct diag *diag);

// format/dump/dump.h: gathers threads, one at a time, into a profile.
#pragma once

#include "format/text/last_stack.h"
#include "format/text/lines.h"
#include "format/text/skipped_lines.h"
#include "format/text/text_map.h"
#include "model/builder.h"
#include "model/labels.h"

struct dump {
	struct span text;
	struct lines lines;
	struct builder builder;
	struct skipped_lines skipped;
	root_judge *judge_root; // Optional: what the format knows of the open thread's root.
	struct text_map location_by_line; // For readers whose frames are one line each.
	struct buffer name;		  // Room for putting a frame's name together.

	// The thread being read.
	bool is_open;
	index_vec stack; // The leaf first.
	label_vec labels;
	uint32_t counted; // Its sample once it is closed, and NO_INDEX until then.

	bool is_mapped;	  // The text is that of a file: see blob_release().
	size_t frameless; // Threads that were seen, and left out for lack of frames.
};

// The profile gets one sample type, a count of `what`. It stays the caller's.
struct dump dump_start(struct span text, struct profile *profile, const char *what);
void dump_deinit(struct dump *dump);

// Starts a thread, after closing the one before. The name may be empty.
void dump_open(struct dump *dump, struct span name);

// The sample with the stack and labels so far. It does not count them yet.
uint32_t dump_sample(struct dump *dump);

// Counts the open thread, if there is one.
void dump_close(struct dump *dump);

// The same with one value for each sample type, for a stack that stands for more than a thread.
struct error *dump_close_with(struct dump *dump, const int64_t *values);

// Takes one count back from the sample, and opens it as a thread again, to add labels.
void dump_reopen(struct dump *dump, uint32_t sample);

// Forgets the open thread.
void dump_discard(struct dump *dump);

// The text ends inside the open thread.
void dump_cut_off(struct dump *dump);

// The current line is a thread's heading. If nothing follows it, that is a cut.
void dump_expect_frames(struct dump *dump);

// Whether the text ends in the start of a heading: `word`, a number, perhaps a bracket.
bool dump_breaks_off_in_heading(const struct dump *dump, const char *word);

// Where the text or its code block ends: forgets the open thread if it lacks frames. If the format
// shows that `more_is_due`, the thread stays only if it is known to be whole. The first thread of
// a text always stays, as incomplete, since an excerpt of one stack is better than nothing.
void dump_drop_if_cut(struct dump *dump, bool more_is_due);

// The same for a format that needs more than `judge_root` to come to its verdict.
void dump_drop_as_judged(struct dump *dump, enum last_stack verdict, bool more_is_due);

// The same for a format that shows nothing to be due. It also closes the thread.
void dump_end(struct dump *dump);

// Whether the text breaks off in `tail`, the end of the current line. Many stumps look whole, but
// stacks repeat: this is so if `tail` has come before, and each time the line went on.
bool dump_breaks_off_in(const struct dump *dump, struct span tail);

// The current line starts as a frame does, but is none. At the end of the text, that is a cut.
void dump_broken_frame(struct dump *dump);

// The current line is no part of a dump.
void dump_foreign_line(struct dump *dump);

// An empty text adds no label.
void dump_label(struct dump *dump, const char *key, struct span text);

// Nor does 0.
void dump_label_number(struct dump *dump, const char *key, int64_t number);

// Adds the caller of the frames so far. Outside a thread the current line is skipped.
void dump_frame(struct dump *dump, struct span name, struct span file, int64_t line_number);

// The same for a name that is final, and is not to be demangled.
void dump_final_frame(struct dump *dump, struct span name, struct span file, int64_t line_number);

// Adds the frame that an earlier line with the current one's text gave, if there was one.
bool dump_repeat_frame(struct dump *dump);

// The current line has given the open thread's last frame.
void dump_remember_frame(struct dump *dump);

// Turns these frames of the open thread around.
void dump_reverse_frames(struct dump *dump, size_t from, size_t until);

// The open thread has callers that the text does not show.
void dump_mark_incomplete(struct dump *dump);

// Ends the dump, removes the samples that have a count of 0, and warns of what was skipped. A text
// without a whole stack is an error.
struct error *dump_finish(struct dump *dump, struct diag *diag);

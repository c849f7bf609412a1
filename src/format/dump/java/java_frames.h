// format/dump/java/java_frames.h: what Java's kinds of thread dump have in common.
#pragma once

#include "format/dump/dump.h"

// A virtual thread mostly has no name.
void java_frames_open_thread(struct dump *dump, struct span name);

// Adds "NAME(MODULE/FILE:LINE)" to the open thread, or returns false for any other text.
bool java_frames_add(struct dump *dump, struct span call);

// The same for the current line, which is otherwise a broken frame or a foreign line. The frames of
// an exception that was logged after the thread close it, and are skipped.
void java_frames_read(struct dump *dump, struct span call);

// Whether the line stands for frames that were left out: "...", "... 12 more".
bool java_frames_is_ellipsis(struct span line);

// HotSpot stops printing a stack at 1,024 frames, without a word. Call it after a thread's last.
void java_frames_mark_depth_limit(struct dump *dump);

// Whether the text ends in this line, and it is the start of a frame or of a line about a lock.
bool java_frames_is_stump(const struct dump *dump, struct span line);

// Where a thread of HotSpot or a virtual one starts, unless native code has attached it.
enum last_stack java_frames_judge_root(struct span name, struct span file);

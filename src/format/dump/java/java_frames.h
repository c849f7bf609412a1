// format/dump/java/java_frames.h: what Java's kinds of thread dump have in common.
#pragma once

#include "format/dump/dump.h"

// Counts the open thread if it has frames. The virtual machine's own threads have none.
void java_frames_close_thread(struct dump *dump);

// Whether the text is "CLASS.METHOD(PLACE)" beyond doubt, so that it needs no "at".
bool java_frames_is_call(struct span text);

// Whether the line is a frame in any spelling: a call, with or without "at", or jhsdb's.
bool java_frames_is_frame(struct span line);

// Reads the current line if it is such a frame, one of Android's native ones, or starts with "at".
bool java_frames_read_line(struct dump *dump, struct span line);

// Whether the line has "java.io.IOException: MESSAGE", also after a log's own words.
bool java_frames_names_throwable(struct span line);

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

// Whether the open thread's outermost frame is none that threads start in.
bool java_frames_has_odd_root(const struct dump *dump);

// Where a thread of HotSpot or a virtual one starts, unless native code has attached it.
enum last_stack java_frames_judge_root(struct span name, struct span file);

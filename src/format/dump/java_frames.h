// format/dump/java_frames.h: what Java's kinds of thread dump have in common.
#pragma once

#include "format/dump/dump.h"

// A virtual thread mostly has no name.
void java_frames_open_thread(struct dump *dump, struct span name);

// Adds "NAME(MODULE/FILE:LINE)" to the open thread, or returns false for any other text.
bool java_frames_add(struct dump *dump, struct span call);

// The same for the current line, which is otherwise a broken frame or a foreign line.
void java_frames_read(struct dump *dump, struct span call);

// Whether the text ends in this line, and it is the start of a frame or of a line about a lock.
bool java_frames_is_stump(const struct dump *dump, struct span line);

// Where a thread of HotSpot or a virtual one starts, unless native code has attached it.
enum last_stack java_frames_judge_root(struct span name, struct span file);

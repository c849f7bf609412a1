// shell/explain.h: the shell's `help`, made from the tables of commands, reports and options.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

// The topic is the name of a command, an option or a choice, or "" for a list of all.
struct error *explain_topic(const char *topic, struct buffer *out);

// The fuzz targets for what a user asks of a profile. An input is lines of text, a NUL, and then a
// profile.proto.
#pragma once

#include "base/span.h"

// Each line is parsed and completed. Options are set, but no report or command is run.
void fuzz_shell(struct span input);

// Each line is a value of -tagfocus.
void fuzz_tag_filters(struct span input);

// Each line is NAME=VALUE for an option, or else the pattern of -peek and -list. Every report that
// needs no other program is rendered.
void fuzz_reports(struct span input);

// source/source.h: from the name of one source to its profile.
#pragma once

#include "source/kind.h"

const struct source_kind *source_kind_of(const char *name);

// The caller frees the result.
char *source_display_name(const char *name);

// source/missing_file.h: guesses what was meant by a name that is no file, URL or process.
#pragma once

#include <stdbool.h>

#include "base/error.h"

MAKES_ERROR struct error *missing_file_error(const char *name);

// Whether the name has a password or parameters, which a message must not show.
bool missing_file_is_like_url(const char *name);

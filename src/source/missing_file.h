// source/missing_file.h: guesses what was meant by a name that is no file, URL or process.
#pragma once

#include "base/error.h"

MAKES_ERROR struct error *missing_file_error(const char *name);

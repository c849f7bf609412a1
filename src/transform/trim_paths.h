// transform/trim_paths.h: -trim_path, which shortens the names of source files.
#pragma once

#include "model/profile.h"

// Both are lists separated by colons. Without a `trim_path`, a name is cut after a folder that is
// named like one in `source_path`. The result is the end of `file`.
struct span trim_paths_apply(struct span file, const char *trim_path, const char *source_path);

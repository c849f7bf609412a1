// base/path.h: file names as text. Nothing here touches the file system.
#pragma once

#include "base/buffer.h"

// The last element, as Go gives it: "." for the empty path, and "/" for the root.
struct span path_base(struct span path);

// What precedes the last element, without a closing slash: "." if nothing does.
struct span path_folder(struct span path);

// Replaces the content of `out` by the shortest equal path: no "//", no "." and no inner "..".
void path_clean(struct buffer *out, struct span path);

// True of most paths, and much cheaper than cleaning them.
bool path_is_plainly_clean(struct span path);

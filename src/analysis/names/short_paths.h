// analysis/names/short_paths.h: frames without the long leading folders that tell a reader nothing.
#pragma once

#include "base/span.h"

// Without the vendor folder that a Go package was copied into.
struct span short_function(struct span name);

// With only the last element of a Go import path.
struct span short_function_without_path(struct span name);

// Without a vendor folder, a module cache, GOROOT, GOPATH or a folder of installed packages.
struct span short_file(struct span file);

// The folders that both paths start with, and the slash after them.
struct span common_folder(struct span a, struct span b);

// analysis/stacks/path_hashes.h: a hash of the nodes that each sample passes.
#pragma once

#include "analysis/nodes.h"

// By sample. Equal nodes give equal hashes, whatever locations they come from. The caller frees the
// result.
uint32_t *path_hashes_create(const struct node_table *nodes);

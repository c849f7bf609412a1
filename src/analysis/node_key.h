// analysis/node_key.h: a hash that names a node. It outlasts a change of filters, and a restart.
#pragma once

#include "analysis/nodes.h"

uint64_t node_key(const struct node_table *nodes, uint32_t index);

// report/registry.h: every report there is. Flags, shell commands, help and completion come from
// it.
#pragma once

#include "report/type.h"

// NULL past the last.
const struct report_type *report_type_at(size_t index);

// NULL for an unknown name.
const struct report_type *report_type_named(struct span name);

// runtime/go/frame_rules.h: unwinds Go's code by the frame sizes in its function table. They need
// no frame pointer, and survive stripping.
#pragma once

#include "unwind/module.h"

// The file must have a Go table, and outlive the result.
struct unwind_tables go_frame_rules_open(struct elf_file *file);

// format/legacy/memory_map.h: the list of loaded files that ends a legacy profile.
// A line is either that of /proc/PID/maps, or "START-LIMIT: FILE (@OFFSET) BUILD_ID".
#pragma once

#include "format/text/lines.h"
#include "model/profile.h"

bool memory_map_is_heading(struct span line);

// Adds the executable ranges as mappings, and gives each location with an address its mapping.
// Other lines are ignored. Addresses outside every range share one nameless mapping.
void memory_map_read(struct span text, struct profile *profile);

// The same for what follows the first heading from the current line on, if there is one.
void memory_map_read_section(struct lines *lines, struct profile *profile);

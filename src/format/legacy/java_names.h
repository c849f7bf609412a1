// format/legacy/java_names.h: in Java profiles an address is only a key into a table of names.
#pragma once

#include "format/legacy/address_stacks.h"

// Reads lines such as "0x2a Main.run (Main.java:12)" into the locations, and clears all addresses.
void java_names_read(struct span table, struct address_stacks *stacks);

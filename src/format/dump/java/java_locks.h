// format/dump/java/java_locks.h: the lines in which a Java dump speaks of locks.
#pragma once

#include "format/dump/java/java_waits.h"

// Notes what the line says of the last thread, and returns whether it is about locks.
bool java_locks_read_line(struct java_waits *waits, struct dump *dump, struct span line);

// The same for what follows the name in a heading: on LOCK owned by "NAME" Id=12.
void java_locks_read_heading(struct java_waits *waits, struct dump *dump, struct span details);

// For "<ADDRESS> (a CLASS)", "CLASS@HASH" or "<CLASS@HASH>" at the start of the text.
struct java_lock java_locks_parse(struct span text);

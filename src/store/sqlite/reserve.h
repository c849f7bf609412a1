// store/sqlite/reserve.h: even deleting rows takes room for SQLite's log. So the file STORE-reserve
// holds some, which pruning gives up when the disk is full.
#pragma once

#include "base/error.h"

// Makes the file if there is room, and if the store is large enough to be worth pruning.
void reserve_keep(const char *store);

void reserve_release_if_full(const char *store);

// The error of a full disk, unless this many bytes are free.
struct error *reserve_check_room(const char *store, uint64_t bytes);

// store/sqlite/sqlite.h: a store in one file.
#pragma once

#include "store/backend.h"

struct error *sqlite_open(const struct store_settings *settings, enum store_access access,
			  struct store **store_out);

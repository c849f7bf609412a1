// store/sqlite/read.h: the reads of struct backend, on SQLite. References are the ids of rows.
#pragma once

#include "store/backend.h"

struct error *sqlite_read_series(struct store *store, const struct span *type,
				 struct time_range range, const struct visitor *visitor);
struct error *sqlite_read_entries(struct store *store, struct span type, struct lookup series,
				  entry_vec *entries);
struct error *sqlite_read_samples(struct store *store, const entry_vec *entries,
				  struct lookup series, bool by_series,
				  const struct visitor *visitor);
struct error *sqlite_read_stacks(struct store *store, struct lookup stacks,
				 const struct visitor *visitor);
struct error *sqlite_read_parts(struct store *store, struct lookup parts,
				const struct visitor *visitor);

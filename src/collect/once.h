// collect/once.h: stores one profile from each target.
#pragma once

#include "collect/destination.h"
#include "collect/scrape.h"

// What can be read is stored. Any other source is a warning, and makes the whole an error.
// So does a store that is down; the profiles then wait in the spool, which the next run empties.
struct error *collect_once(const target_vec *targets, const struct scrape_settings *settings,
			   const struct destination_settings *destination, struct diag *diag);

// collect/once.h: stores one profile from each target.
#pragma once

#include "collect/scrape.h"

// What can be read is stored. Any other source is a warning, and makes the whole an error.
struct error *collect_once(const target_vec *targets, const struct scrape_settings *settings,
			   struct diag *diag);

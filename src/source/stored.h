// source/stored.h: store:SELECTOR, the sum of the matching profiles of a store.
#pragma once

#include "source/kind.h"
#include "store/store.h"

extern const struct source_kind store_source;

// The result borrows from the settings.
struct store_settings stored_settings(const struct source_settings *settings);

// How two queries are compared. Anything but one query on each side is compared as it is.
enum store_comparison stored_comparison(const text_list *sources, const text_list *bases);

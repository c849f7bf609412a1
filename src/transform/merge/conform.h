// transform/merge/conform.h: gives two profiles the same sample types, so that they can be merged.
#pragma once

#include "base/error.h"
#include "model/profile.h"

// The error that conform_profiles() gives if the types do not fit.
struct error *conform_check(const struct profile *first, const struct profile *second);

// Both are left with the types that they share, in the order of `first`, each in the finer unit.
// No sample is added, removed or moved. With no type in common, neither is changed.
struct error *conform_profiles(struct profile *first, struct profile *second);

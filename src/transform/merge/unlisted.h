// transform/merge/unlisted.h: a pasted `top` table that was cut says nothing of the functions that
// it has no row for. So in a diff or a sum their values are unknown, and only their total is not.
#pragma once

#include "base/diag.h"
#include "model/profile.h"

// Gives the flat values of all functions that some cut table lacks to one, "[unlisted]", and warns
// of them. The profile must be symbolized.
void unlisted_combine(struct profile *profile, struct diag *diag);

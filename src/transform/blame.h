// transform/blame.h: -blame, which puts the holder's stack below each wait.
#pragma once

#include "base/diag.h"
#include "model/profile.h"

// Samples keep their places and values. It warns if none names a holder.
void blame_add_frames(struct profile *view, struct diag *diag);

// Removes the labels that lead to the holders' stacks, which mean nothing to a reader.
void blame_hide_keys(struct profile *view);

// format/pprof/proto_times.h: the time axis, as a field of profile.proto that pprof passes over.
// proto_times.c has the layout. It is packed by itself, so that skipping it costs next to
// nothing.
#pragma once

#include "base/buffer.h"
#include "base/diag.h"
#include "model/profile.h"

// Appends the field, if the profile has times.
void proto_times_write(const struct profile *profile, struct buffer *out);

// `message` is the field's content. The profile's samples have been read.
// The totals do not depend on the times, so bad ones are left out with a warning.
void proto_times_read(struct span message, struct profile *profile, struct diag *diag);

// driver/saved_copy.h: keeps a profile that was fetched or recorded, and so cannot be had again.
#pragma once

#include "base/diag.h"
#include "model/profile.h"

// Writes pprof.PROGRAM.TYPE.NNN.pb.gz under $PPROF_TMPDIR, else ~/pprof, else the temporary folder,
// and says where. A failure is only a warning.
void saved_copy_write(const struct profile *profile, struct diag *diag);

// symbolize/remote.h: names addresses by asking the servers that the mappings came from.
#pragma once

#include "base/diag.h"
#include "codec/regex.h"
#include "model/profile.h"
#include "symbolize/settings.h"

// All servers are asked at once. One that fails is a warning, and each of its addresses then gets
// a stand-in name, "0x4a10f3 [server]", so that reports have a row for each.
// Mappings that have names are left alone, unless `force` is set.
void remote_symbolize(struct profile *profile, const struct symbolize_settings *settings,
		      const struct regex *skip, bool force, struct diag *diag);

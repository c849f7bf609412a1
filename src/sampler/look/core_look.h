// sampler/look/core_look.h: one look at a dead process.
#pragma once

#include "base/diag.h"
#include "model/profile.h"
#include "sampler/settings.h"
#include "target/core/core.h"

// As sampler_record(). It warns of a cut, and of files in the stacks that were not found.
void look_at_core(struct core *core, bool is_native, struct profile *profile, struct diag *diag,
		  struct recording *recording);

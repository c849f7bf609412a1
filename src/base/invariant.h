// base/invariant.h: assert(), on in every build. Use it outside the loops over all frames.
#pragma once

#undef NDEBUG
#include <assert.h>

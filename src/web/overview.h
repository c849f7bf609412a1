// web/overview.h: the first page of stacktop serve: services by cost, and the health of the
// targets.
#pragma once

#include "codec/json_writer.h"
#include "web/fleet.h"
#include "web/query.h"

// The parameters are `type`, a sample type, and `period`, a duration that ends now.
struct error *overview_write(struct fleet *fleet, const struct query *query,
			     const struct options *options, struct json_writer *json);

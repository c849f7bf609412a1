// web/metrics.h: the state of stacktop serve, in Prometheus's text format.
#pragma once

#include "web/fleet.h"

#define METRICS_TYPE "text/plain; version=0.0.4; charset=utf-8"

// It holds only counts, and no text of a client's.
void metrics_write(struct fleet *fleet, struct buffer *out);

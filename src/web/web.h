// web/web.h: -http, the web interface.
#pragma once

#include "driver/options.h"

// Loads the sources and serves them until SIGINT or SIGTERM.
struct error *web_run(const text_list *sources, const struct options *options, struct diag *diag);

// tui/tui.h: -tui, the full-screen front end.
#pragma once

#include "driver/options.h"

// Loads the sources and shows them until the user leaves. A process is shown live.
struct error *tui_run(const text_list *sources, const struct options *options, struct diag *diag);

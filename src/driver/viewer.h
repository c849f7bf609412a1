// driver/viewer.h: hands a report or an address to a program on the user's desktop.
#pragma once

#include "report/registry.h"

// $BROWSER if it is set, else the first of the usual ones that is installed.
struct error *viewer_open_browser(const char *file_or_url);

// Saves the report in the temporary folder, where it stays, and opens it in the type's viewer.
struct error *viewer_open_report(const struct report_type *type, struct span content);

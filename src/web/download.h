// web/download.h: reports as files, of the profile as the page shows it.
#pragma once

#include "web/visit.h"

// The parameter `as` names the report. With `check` nothing is written, but faults are found:
// a browser does not show why a download has failed.
struct error *download_write(struct web_session *session, const struct query *query,
			     struct server_response *response);

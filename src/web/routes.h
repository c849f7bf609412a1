// web/routes.h: which path gives what. The paths are pprof's, and every link is relative, so that a
// proxy may put them under any prefix.
#pragma once

#include "web/guard.h"
#include "web/visit.h"

struct routes {
	struct web_session *session;
	const struct guard *guard;
};

// An http_handler, whose context is a struct routes.
void routes_handle(void *context, const struct server_request *request,
		   struct server_response *response);

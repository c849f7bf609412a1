// web/pushes.h: the HTTP side of pushing: who may, how much, and which status says what.
#pragma once

#include "net/http_server.h"
#include "web/fleet.h"

bool pushes_has_path(struct span path);

// As a body_limit. It is 0 for a push that will be refused whatever it holds.
size_t pushes_body_limit(const struct fleet *fleet, const struct server_request *request);

void pushes_handle(struct fleet *fleet, const struct server_request *request,
		   struct server_response *response);

// Frees the refusals that were kept.
void pushes_deinit(struct fleet *fleet);

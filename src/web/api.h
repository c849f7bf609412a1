// web/api.h: the JSON that the page asks for. Only the page relies on its shapes.
#pragma once

#include "web/visit.h"

// Appends {"result": ...} or {"error": ...}: a bad pattern is an everyday answer, not a failure of
// the request. Returns false for an unknown name.
bool api_answer(struct web_session *session, struct span name, const struct query *query,
		struct buffer *out);

// Builds the first flame graph, for a browser that is still starting.
void api_prepare(struct web_session *session);

// Fails if the URL has an option or a pattern that no view could take.
struct error *api_check_query(struct web_session *session, const struct query *query);

// What the page starts from: the options that it can set, and their values on the command line.
void api_write_setup(const struct web_session *session, struct buffer *out);

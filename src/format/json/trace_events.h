// format/json/trace_events.h: finds the events of a Chrome trace without parsing them. A trace can
// be gigabytes, of which little is of use here, and its array need not be closed.
#pragma once

#include "base/span.h"

struct trace_events {
	struct span rest;
	bool is_in_object; // The array is the member "traceEvents", and not the whole text.
	enum { TRACE_WHOLE, TRACE_CUT_OFF, TRACE_DAMAGED, TRACE_HAS_SEQUEL } ending;
};

// False if the text is no trace.
bool trace_events_open(struct span text, struct trace_events *events_out);

// Gives the text of the next event. After the last, `ending` says why it was the last.
bool trace_events_next(struct trace_events *events, struct span *event_out);

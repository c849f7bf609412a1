// collect/push_protocol.h: what both ends know of Pyroscope's push.v1.PusherService/Push.
#pragma once

#define PUSH_PATH "/push.v1.PusherService/Push"

// The kind of profile, and whether the server is to turn counters into deltas.
#define PUSH_NAME_LABEL "__name__"
#define PUSH_DELTA_LABEL "__delta__"

enum { PUSH_REQUEST_SERIES = 1 };
enum { PUSH_SERIES_LABEL = 1, PUSH_SERIES_SAMPLE };
enum { PUSH_LABEL_NAME = 1, PUSH_LABEL_VALUE };
enum { PUSH_SAMPLE_PROFILE = 1 };

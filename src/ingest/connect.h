// ingest/connect.h: Pyroscope's push.v1.PusherService/Push, over the Connect protocol.
#pragma once

#include "ingest/push.h"

#define CONNECT_PROTO "application/proto"
#define CONNECT_JSON "application/json"

// The body is protobuf, unless its content type is CONNECT_JSON.
struct error *connect_read(struct push *push);

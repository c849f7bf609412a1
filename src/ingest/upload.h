// ingest/upload.h: Pyroscope's POST /ingest, which brings one profile.
#pragma once

#include "ingest/push.h"

struct error *upload_read(struct push *push);

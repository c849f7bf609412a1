// store/clickhouse/clickhouse.h: a store on a ClickHouse server or cluster, reached over HTTP.
#pragma once

#include "store/backend.h"

// The location is clickhouse://HOST:PORT[,HOST:PORT]/DATABASE[?cluster=NAME], or clickhouses://.
struct error *clickhouse_open(const struct store_settings *settings, enum store_access access,
			      struct store **store_out);

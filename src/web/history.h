// web/history.h: the web interface on a store, where the URL chooses the profiles.
//
// The parameter `store` is a selector without a range; `range` and `baserange` are FROM..UNTIL,
// "latest" or "none". Each replaces what the command line gave. All requests with one `now` are
// answered from the profiles that were stored at the first of them.
#pragma once

#include "base/diag.h"
#include "codec/json_writer.h"
#include "driver/latest.h"
#include "driver/options.h"
#include "web/query.h"

struct history_pin {
	int64_t now;
	struct lease *lease; // Of a struct store_pin.
};

// Any number of threads may use it at once. All zeros is empty.
struct store_history {
	const char *source; // Borrowed, like the next.
	const char *base;   // A base that is a query of the store too, or NULL.
	bool base_has_own_labels;

	pthread_mutex_t lock;
	VEC(struct history_pin) pins; // Oldest first.
	int64_t remembered_from;      // No pin of this `now` or a later one was lost.
};

// Whether the sources are one query of a store.
bool store_history_is_wanted(const text_list *sources);

// It checks the selectors and the store, but loads nothing.
struct error *store_history_init(struct store_history *history, const char *source,
				 const struct options *options);
void store_history_deinit(struct store_history *history);

struct error *store_history_load(struct store_history *history, const struct query *query,
				 const struct options *given, struct diag *diag,
				 struct profile **profile_out);

// What can be chosen, what is chosen, and its totals over the range in the parameter `window`.
struct error *store_history_write(struct store_history *history, const struct query *query,
				  const struct options *options, struct json_writer *json);

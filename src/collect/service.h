// collect/service.h: collects from every target once per interval, until SIGTERM or SIGINT.
#pragma once

#include "collect/delivery.h"
#include "collect/scrape.h"

// Everything is borrowed; NULL or "" means unset.
struct service_settings {
	struct scrape_settings scrape;
	int64_t interval;
	const text_list *sources;
	const char *targets_file; // It is read again whenever it changes.
	const store_labels *labels;
	struct destination_settings destination;

	// A fetch cannot be interrupted. If any is under way when all else is done, this is called
	// to end the process.
	void (*exit_now)(void);
};

struct service;

// Blocks the two signals, so call it before any thread starts. The log is `diag`, which must have a
// stream. The settings must outlive the service.
struct error *service_create(const struct service_settings *settings, struct diag *diag,
			     struct service **service_out);

// Returns at the signal.
void service_run(struct service *service);

// Stores what was fetched, and destroys the service.
void service_finish(struct service *service);

struct delivery *service_delivery(struct service *service);

// Valid during the call that is given it.
struct target_health {
	const struct target *target;
	int64_t last_fetch;  // 0 before the first.
	const char *problem; // That of the last fetch, or NULL.
};

// Any thread may call it. It returns how many fetches have failed in all.
uint64_t service_visit_targets(struct service *service,
			       void (*visit)(void *context, const struct target_health *health),
			       void *context);

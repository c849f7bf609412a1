// collect/service.h: collects from every target once per interval, until SIGTERM or SIGINT.
#pragma once

#include "collect/scrape.h"

// Everything is borrowed; NULL or "" means unset.
struct service_settings {
	struct scrape_settings scrape;
	int64_t interval;
	const text_list *sources;
	const char *targets_file; // It is read again whenever it changes.
	const store_labels *labels;
	const char *spool_folder;
	uint64_t spool_bytes;

	// A fetch cannot be interrupted. If any is under way when all else is done, this is called
	// to end the process.
	void (*exit_now)(void);
};

// The log is `diag`, which must have a stream. Errors come only at the start.
struct error *service_run(const struct service_settings *settings, struct diag *diag);

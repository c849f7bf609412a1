// collect/scraper.h: one target of the service. Each of its fetches runs on a thread of its own, so
// a target that is slow delays no other.
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "collect/delivery.h"
#include "collect/standing_recorder.h"

// What all scrapers share.
struct scraper_context {
	struct scrape_settings settings;
	int64_t interval;
	struct delivery *delivery;
	int done_fd; // An eventfd, which a thread signals as it ends.
	struct diag *log;
	uint64_t failed_count, missed_count;
};

struct scraper {
	struct scraper_context *context;
	struct target target;
	struct scrape_settings settings; // The context's, with the times that suit this target.
	int64_t interval;		 // The context's, unless a fetch is meant to last longer.
	int64_t due;			 // By clock_monotonic().
	bool has_standing_recorder;	 // Each fetch flushes it, or starts it.
	bool is_ending;			 // The next fetch ends it.
	bool is_running;		 // Then all below is its thread's, until `is_done`.
	int64_t last_fetch; // When the last fetch ended, by clock_wall(); 0 before the first.
	bool is_retired;    // The target is no longer listed.

	pthread_t thread;
	atomic_bool is_done;
	struct baseline baseline;
	struct standing_recorder *recorder;
	struct diag diag;
	struct error *err, *last_err;
	struct number_map warnings; // Those that were logged.
};

// Takes the target over, and leaves it empty.
struct scraper *scraper_create(struct scraper_context *context, struct target *target, int64_t due);

// It must not be running, nor have a recorder.
void scraper_destroy(struct scraper *scraper);

void scraper_start(struct scraper *scraper);

// Starts the fetch that ends its recorder, if it has one. It must not be running.
void scraper_end_recording(struct scraper *scraper);

// Waits for its fetch, if any, and reaps it.
void scraper_await(struct scraper *scraper);

// If its fetch has ended, logs what is new about it and sets when the next is due.
void scraper_reap(struct scraper *scraper);

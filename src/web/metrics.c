#include "web/metrics.h"

#include <inttypes.h>

struct target_counts {
	size_t all, failing;
};

static void count_target(void *context, const struct target_health *health)
{
	struct target_counts *counts = context;
	counts->all++;
	counts->failing += health->problem != NULL;
}

static void write_heading(struct buffer *out, const char *name, const char *help)
{
	buffer_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name,
		      span_ends_with(span_of(name), "_total") ? "counter" : "gauge");
}

static double seconds(uint64_t nanos)
{
	return (double)nanos / (double)NANOS_PER_SECOND;
}

void metrics_write(struct fleet *fleet, struct buffer *out)
{
	static const unsigned statuses[] = {PUSH_STATUSES};
	write_heading(out, "stacktop_pushes_total", "Pushes, by the status of the answer.");
	for (size_t i = 0; i < PUSH_STATUS_COUNT; i++)
		buffer_printf(out, "stacktop_pushes_total{code=\"%u\"} %" PRIu64 "\n", statuses[i],
			      (uint64_t)fleet->push_counts[i]);

	struct target_counts targets = {0};
	uint64_t failed_count = service_visit_targets(fleet->service, count_target, &targets);
	struct delivery_counts delivery = delivery_counts(service_delivery(fleet->service));
	const struct {
		const char *name, *help;
		double value;
	} metrics[] = {
		{"stacktop_push_bytes_total", "Bytes in the bodies of pushes.",
		 (double)fleet->push_bytes},
		{"stacktop_push_seconds_total", "Time that pushes waited for their answers.",
		 seconds(fleet->push_nanos)},
		{"stacktop_pushed_series", "Series that were pushed to within the hour.",
		 (double)series_table_count(fleet->receiver.series_table)},
		{"stacktop_profiles_stored_total", "Profiles that were new to the store.",
		 (double)delivery.stored},
		{"stacktop_profiles_dropped_total",
		 "Profiles that were damaged, or had no room in the spool.",
		 (double)delivery.dropped},
		{"stacktop_profiles_spooled", "Profiles that wait in the spool.",
		 (double)delivery.spooled},
		{"stacktop_store_up", "Whether the store takes profiles.", delivery.is_store_up},
		{"stacktop_targets", "Sources that are collected.", (double)targets.all},
		{"stacktop_targets_failing", "Sources whose last fetch failed.",
		 (double)targets.failing},
		{"stacktop_fetches_failed_total", "Fetches that failed.", (double)failed_count},
		{"process_cpu_seconds_total", "CPU time of the server.",
		 seconds((uint64_t)clock_read(CLOCK_PROCESS_CPUTIME_ID))},
	};
	for (size_t i = 0; i < ARRAY_LEN(metrics); i++) {
		write_heading(out, metrics[i].name, metrics[i].help);
		buffer_printf(out, "%s %.15g\n", metrics[i].name, metrics[i].value);
	}
}

// report/report.h: what every report starts from: a filtered view, its total, and its unit.
#pragma once

#include "analysis/measure.h"
#include "analysis/nodes.h"
#include "codec/number.h"
#include "model/units.h"
#include "report/settings.h"
#include "report/type.h"

struct report {
	const struct report_type *type;
	struct report_settings settings; // With what the type imposes.
	struct diag *diag;
	int64_t timeout_seconds; // For the download of a binary; 0 or less means the default.
	const int *client;	 // For a page, its socket: programs end once it hangs up.

	const struct profile *whole; // As it was loaded, or its time range.
	struct profile *ranged;	     // That range, if one is set.
	struct profile *view;	     // Filtered. A report may change it further.
	struct label_units label_units;
	const char *pattern_text; // For a type that takes a pattern.
	struct regex *pattern;

	struct measure measure;
	int64_t total;
	struct span sample_type; // With "mean_" before it for a mean.
	struct span sample_unit, output_unit;
	struct scale scale; // From the one to the other.

	bool raises_alarm; // A report sets it to ask for exit status 1.
	struct buffer scratch;
};

// The profile, the pattern and the strings of the settings must outlive the report.
// Call report_deinit() whether or not this fails.
struct error *report_init(struct report *report, const struct report_type *type,
			  const struct profile *profile, const char *pattern,
			  const struct report_settings *settings, struct diag *diag);
void report_deinit(struct report *report);

// How the settings tell nodes apart.
struct node_detail report_node_detail(const struct report *report);

// Settles the unit "minimum" on one unit for the whole report, that of its smallest value.
// With `allows_decimals`, one up to 100 times larger is taken if the total is much larger still.
void report_choose_unit(struct report *report, int64_t smallest, bool allows_decimals);

// What -divide_by multiplies by, and a value with that applied.
double report_factor(const struct report *report);
int64_t report_divide(const struct report *report, int64_t value);

// A value as the user should see it, such as "1.50s". The span is valid until the next call.
struct span report_value(struct report *report, int64_t value);

// With a plus before it if it is positive.
struct span report_signed_value(struct report *report, int64_t value);

// A value, or its share of `whole`, as columns of the usual widths: "     1.50s", "12.50%".
void report_add_value_column(struct report *report, struct buffer *out, int64_t value);
void report_add_share_column(struct buffer *out, int64_t value, int64_t whole);

// After -normalize both sides should have one total, which rounding can spoil where counts are
// small. Returns a warning that the caller frees, or NULL.
char *report_rounding_loss(struct report *report);

#include "report/annotate/list.h"

#include <inttypes.h>

#include "report/annotate/source_listing.h"

// pprof: the heading adds up the lines, so recursion counts twice, and -mean divides nothing.
static void add_routine(struct report *report, struct buffer *out,
			const struct source_routine *routine)
{
	struct tally sum = {0};
	vec_for_each (line, &routine->lines)
		tally_add(&sum, &line->tally);
	buffer_add_string(out, LISTING_ROUTINE);
	buffer_add(out, routine->function);
	buffer_add_string(out, " in ");
	buffer_add(out, routine->file);
	buffer_add_char(out, '\n');
	listing_add_sums(report, out, sum.flat.sum, sum.cum.sum);
	if (routine->problem)
		buffer_printf(out, " Error: %s\n", routine->problem);
	vec_for_each (line, &routine->lines) {
		if (line->is_stray)
			continue;
		listing_add_values(report, out, line->tally.flat.sum, line->tally.cum.sum);
		buffer_printf(out, "%6" PRId64 ":", line->number);
		buffer_add(out, line->text);
		buffer_add_char(out, '\n');
	}
}

struct error *list_write(struct report *report, struct buffer *out)
{
	CLEANUP(source_listing_deinit) struct source_listing listing;
	TRY(source_listing_init(&listing, report, MATCH_FUNCTIONS));
	listing_add_total(report, out);
	vec_for_each (routine, &listing.routines) {
		if (routine->file.len) {
			add_routine(report, out, routine);
		} else if (routine == &vec_last(&listing.routines) ||
			   !span_equal(routine->function, routine[1].function)) {
			buffer_add_string(out, "No source information for ");
			buffer_add(out, routine->function);
			buffer_add_char(out, '\n');
		}
	}
	return NULL;
}

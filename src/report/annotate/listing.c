#include "report/annotate/listing.h"

#include "base/utf8.h"
#include "transform/near_misses.h"

enum { VALUE_COLUMNS = 10 };

bool tally_is_left_out(const struct tally *tally, const struct report *report)
{
	int64_t leading = tally->flat.sum ? tally->flat.sum : tally->cum.sum;
	if (leading == 0)
		return !(report->settings.keeps_unchanged && tally->last_sample);
	return leading < 0 && report->settings.drop_negative;
}

int tally_compare(const struct tally *a, const struct tally *b)
{
	int order = COMPARE(magnitude(weight_value(b->flat)), magnitude(weight_value(a->flat)));
	return order ? order
		     : COMPARE(magnitude(weight_value(b->cum)), magnitude(weight_value(a->cum)));
}

bool listing_matches(const struct profile *profile, const struct function *function,
		     const struct regex *pattern, enum listing_match match)
{
	return regex_search(pattern, profile_text(profile, function->name)) ||
	       (match == MATCH_FUNCTIONS_AND_FILES &&
		regex_search(pattern, profile_text(profile, function->file)));
}

struct error *listing_no_match(const struct report *report)
{
	bool is_known = false;
	vec_for_each (function, &report->view->functions)
		is_known |=
			listing_matches(report->view, function, report->pattern, MATCH_FUNCTIONS);
	AUTO_FREE char *advice =
		is_known ? memory_string("; it has none of this sample type that the filters leave")
			 : near_miss_function(report->view, report->pattern_text);
	return error_new("no matches found for %s among the functions that have samples%s",
			 report->pattern_text, advice);
}

struct span listing_value(struct report *report, int64_t value)
{
	return value ? report_value(report, value) : SPAN(".");
}

void listing_add_total(struct report *report, struct buffer *out)
{
	buffer_add_string(out, "Total: ");
	buffer_add(out, report_value(report, report->total));
	buffer_add_char(out, '\n');
}

void listing_add_sums(struct report *report, struct buffer *out, int64_t flat, int64_t cum)
{
	report_add_value_column(report, out, flat);
	buffer_add_char(out, ' ');
	report_add_value_column(report, out, cum);
	buffer_add_string(out, " (flat, cum) ");
	report_add_share_column(out, cum, report->total);
	buffer_add_string(out, " of Total\n");
}

void listing_add_values(struct report *report, struct buffer *out, int64_t flat, int64_t cum)
{
	utf8_add_right_aligned(out, listing_value(report, flat), VALUE_COLUMNS);
	buffer_add_char(out, ' ');
	utf8_add_right_aligned(out, listing_value(report, cum), VALUE_COLUMNS);
	buffer_add_char(out, ' ');
}

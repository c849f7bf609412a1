#include "transform/merge/difference.h"

#include "model/labels.h"
#include "model/times.h"
#include "model/units.h"
#include "transform/merge/conform.h"
#include "transform/merge/merge.h"
#include "transform/values.h"

#define TOLERATED_LENGTH_RATIO 1.25

// Only the longer side is scaled, and down, so that no value seems to rest on more samples than it
// does.
static void scale_to_time(struct profile *side, int64_t nanos, struct buffer *coverage)
{
	buffer_add(coverage, profile_text(side, side->coverage));
	if (nanos == 0 || nanos == side->rate_nanos)
		return;
	double factor = (double)nanos / (double)side->rate_nanos;
	values_shrink(side, factor);
	buffer_printf(coverage, ", scaled by %.3g to compare rates", factor);
}

struct error *difference_take(struct profile **profile, struct profile **base,
			      struct difference_settings settings)
{
	if (settings.normalizes)
		TRY(values_check_normalize(*profile, *base));
	TRY(conform_check(*profile, *base));

	CLEANUP(profile_destroyp) struct profile *after = TAKE(*profile);
	CLEANUP(profile_destroyp) struct profile *before = TAKE(*base);
	CLEANUP(buffer_deinit) struct buffer coverage = {0};
	CLEANUP(buffer_deinit) struct buffer base_coverage = {0};
	int64_t common = settings.normalizes ? 0 : MIN(after->rate_nanos, before->rate_nanos);
	scale_to_time(after, common, &coverage);
	scale_to_time(before, common, &base_coverage);
	if (settings.marks_base) {
		struct label mark = {.key = profile_intern(before, SPAN(BASE_LABEL_KEY))};
		mark.text = profile_intern(before, SPAN(BASE_LABEL_TEXT));
		labels_set_on_all(before, mark);
	}
	if (settings.normalizes)
		TRY(values_normalize(after, before));
	TRY(values_negate(before));
	// The sides are laid over each other from their starts. Unmarked, their samples would join.
	before->axis.origin = after->axis.origin;
	if (!settings.marks_base)
		times_drop(before);

	uint32_t run_count = after->run_count, base_run_count = before->run_count;

	// Each side is freed as soon as it is in the sum.
	CLEANUP(merger_deinit) struct merger merger;
	merger_init(&merger);
	merger.uses_up_inputs = true;
	TRY(merger_add(&merger, after));
	profile_destroy(TAKE(after));
	TRY(merger_add(&merger, before));
	AUTO_FREE char *base_name = memory_string(profile_string(before, before->source_name));
	profile_destroy(TAKE(before));
	*profile = merger_finish(&merger);
	(*profile)->base_name = profile_intern(*profile, span_of(base_name));
	(*profile)->run_count = run_count;
	(*profile)->base_run_count = base_run_count;
	(*profile)->coverage = profile_intern(*profile, buffer_span(&coverage));
	(*profile)->base_coverage = profile_intern(*profile, buffer_span(&base_coverage));
	if (common)
		(*profile)->duration_nanos = common;
	(*profile)->is_normalized = settings.normalizes;
	return NULL;
}

// Runs that are told apart are compared by their means.
static int64_t length_of(const struct profile *profile)
{
	return profile->duration_nanos / MAX(profile->run_count, 1);
}

static void add_length(struct buffer *text, const struct profile *profile)
{
	buffer_printf(text, "%s covers ", profile_string(profile, profile->source_name));
	scale_add_label(text, scale_automatic(SPAN("ns")), length_of(profile));
}

void difference_warn_of_lengths(const struct profile *profile, const struct profile *base,
				struct diag *diag)
{
	int64_t shorter = MIN(length_of(profile), length_of(base));
	int64_t longer = MAX(length_of(profile), length_of(base));
	if (profile->rate_nanos && base->rate_nanos)
		return;
	if (shorter <= 0 || (double)longer <= TOLERATED_LENGTH_RATIO * (double)shorter)
		return;
	CLEANUP(buffer_deinit) struct buffer text = {0};
	add_length(&text, base);
	buffer_add_string(&text, ", but ");
	add_length(&text, profile);
	diag_warn(diag, "%s; unless both did the same work, add -normalize", buffer_string(&text));
}

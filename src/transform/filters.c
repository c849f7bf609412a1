#include "transform/filters.h"

#include "transform/frame_filters.h"
#include "transform/label_filters.h"
#include "transform/near_misses.h"
#include "transform/prune.h"

// All are compiled before any is applied, so that a bad one costs no work and no warnings.
struct compiled_filters {
	struct name_filters names;
	struct matcher show_from, prune_from, tagshow, taghide;
	bool *tagfocus, *tagignore; // By label set.
	bool keeps_base_label;
	bool is_trial; // No profile is loaded yet.
	bool tagfocus_matched, tagignore_matched, tagshow_matched, taghide_matched;
};

static void compiled_filters_deinit(struct compiled_filters *compiled)
{
	matcher_deinit(&compiled->names.focus);
	matcher_deinit(&compiled->names.ignore);
	matcher_deinit(&compiled->names.hide);
	matcher_deinit(&compiled->names.show);
	matcher_deinit(&compiled->show_from);
	matcher_deinit(&compiled->prune_from);
	matcher_deinit(&compiled->tagshow);
	matcher_deinit(&compiled->taghide);
	free(compiled->tagfocus);
	free(compiled->tagignore);
}

// Names pair their brackets, and do not start as a shell's pattern may.
static bool looks_like_name(struct span text)
{
	int round = 0, square = 0;
	for (size_t i = 0; i < text.len; i++) {
		round += (text.data[i] == '(') - (text.data[i] == ')');
		square += (text.data[i] == '[') - (text.data[i] == ']');
	}
	return !round && !square && !strchr("*?", text.data[0]);
}

static bool is_function_name(const struct profile *profile, struct span text)
{
	if (!profile)
		return looks_like_name(text);
	str_id name = strtab_find(profile->strings, text);
	vec_for_each (function, &profile->functions)
		if (function->name == name)
			return true;
	return false;
}

struct error *filters_compile(const struct profile *profile, const char *option, const char *value,
			      struct regex **regex_out)
{
	*regex_out = NULL;
	struct span pattern = span_of(value);
	struct error *err = pattern.len ? regex_compile(pattern, regex_out) : NULL;
	if (!err || !is_function_name(profile, pattern))
		return error_wrap(err, "%s: invalid regex%s", option,
				  span_starts_with(pattern, "*") ? " (any text is .*, not *)" : "");
	error_destroy(err);
	*regex_out = regex_compile_literal(pattern);
	return NULL;
}

static struct error *compile_all(const struct profile *view, const struct filters *filters,
				 const struct label_units *units, struct diag *diag,
				 struct compiled_filters *compiled)
{
	const struct {
		const char *option, *value;
		struct matcher *matcher;
	} patterns[] = {
		{"focus", filters->focus, &compiled->names.focus},
		{"ignore", filters->ignore, &compiled->names.ignore},
		{"hide", filters->hide, &compiled->names.hide},
		{"show", filters->show, &compiled->names.show},
		{"show_from", filters->show_from, &compiled->show_from},
		{"prune_from", filters->prune_from, &compiled->prune_from},
		{"tagshow", filters->tagshow, &compiled->tagshow},
		{"taghide", filters->taghide, &compiled->taghide},
	};
	for (size_t i = 0; i < ARRAY_LEN(patterns); i++) {
		struct regex *regex;
		TRY(filters_compile(compiled->is_trial ? NULL : view, patterns[i].option,
				    patterns[i].value, &regex));
		matcher_init(patterns[i].matcher, view, regex);
		patterns[i].matcher->skips_nameless = filters->skips_nameless;
	}
	if (span_of(filters->tagfocus).len)
		TRY(label_filter_match(view, units, "tagfocus", filters->tagfocus, diag,
				       &compiled->tagfocus));
	if (span_of(filters->tagignore).len)
		TRY(label_filter_match(view, units, "tagignore", filters->tagignore, diag,
				       &compiled->tagignore));
	return NULL;
}

struct error *filters_check_pattern(const char *option, const char *value)
{
	CLEANUP(regex_destroyp) struct regex *regex = NULL;
	return filters_compile(NULL, option, value, &regex);
}

struct error *filters_check(const struct filters *filters)
{
	CLEANUP(profile_destroyp) struct profile *empty = profile_create();
	CLEANUP(diag_deinit) struct diag unheard = {0};
	CLEANUP(compiled_filters_deinit) struct compiled_filters compiled = {.is_trial = true};
	return compile_all(empty, filters, &(struct label_units){0}, &unheard, &compiled);
}

static bool passes_tag_filters(void *context, struct sample *sample, UNUSED size_t index)
{
	struct compiled_filters *compiled = context;
	bool is_focused = !compiled->tagfocus || compiled->tagfocus[sample->label_set];
	bool is_ignored = compiled->tagignore && compiled->tagignore[sample->label_set];
	compiled->tagfocus_matched |= is_focused;
	compiled->tagignore_matched |= is_ignored;
	return is_focused && !is_ignored;
}

static bool is_label_shown(void *context, const struct label *label)
{
	struct compiled_filters *compiled = context;
	struct matcher *show = &compiled->tagshow, *hide = &compiled->taghide;
	struct span key = profile_text((show->regex ? show : hide)->profile, label->key);
	// Without its mark, a table's cum would be counted as flat. Holders' stacks are no label to
	// a user.
	if (span_starts_with(key, TABLE_LABEL_KEY) || span_is(key, HOLDER_STACK_LABEL_KEY) ||
	    (compiled->keeps_base_label &&
	     (span_is(key, BASE_LABEL_KEY) || span_is(key, RUN_LABEL_KEY))))
		return true;
	bool is_shown = !show->regex || matcher_matches(show, label->key);
	bool is_hidden = hide->regex && matcher_matches(hide, label->key);
	compiled->tagshow_matched |= is_shown;
	compiled->taghide_matched |= is_hidden;
	return is_shown && !is_hidden;
}

struct error *filters_apply(struct profile *view, const struct filters *filters,
			    const struct label_units *units, struct diag *diag)
{
	CLEANUP(compiled_filters_deinit) struct compiled_filters compiled = {0};
	compiled.keeps_base_label = filters->keeps_base_label;
	TRY(compile_all(view, filters, units, diag, &compiled));

	struct name_matches matches = frame_filters_apply(view, &compiled.names);
	near_miss_warn(matches.focus, "focus", filters->focus, view, diag);
	near_miss_warn(matches.ignore, "ignore", filters->ignore, view, diag);
	near_miss_warn(matches.hide, "hide", filters->hide, view, diag);
	near_miss_warn(matches.show, "show", filters->show, view, diag);

	if (compiled.show_from.regex)
		near_miss_warn(frame_filters_show_from(view, &compiled.show_from), "show_from",
			       filters->show_from, view, diag);

	if (compiled.tagfocus || compiled.tagignore)
		profile_retain_samples(view, passes_tag_filters, &compiled);
	near_miss_warn(compiled.tagfocus_matched, "tagfocus", filters->tagfocus, view, diag);
	near_miss_warn(compiled.tagignore_matched, "tagignore", filters->tagignore, view, diag);

	if (compiled.tagshow.regex || compiled.taghide.regex)
		labels_retain(view, is_label_shown, &compiled);
	near_miss_warn(compiled.tagshow_matched, "tagshow", filters->tagshow, view, diag);
	near_miss_warn(compiled.taghide_matched, "taghide", filters->taghide, view, diag);

	if (compiled.prune_from.regex)
		prune_from(view, &compiled.prune_from);
	return NULL;
}

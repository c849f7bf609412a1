#include "driver/load.h"

#include "base/parallel.h"
#include "driver/interruption.h"
#include "driver/saved_copy.h"
#include "source/gather.h"
#include "source/pid.h"
#include "source/source.h"
#include "source/stored.h"
#include "source/url.h"
#include "symbolize/symbolize.h"
#include "transform/idle.h"
#include "transform/merge/difference.h"
#include "transform/merge/unlisted.h"
#include "transform/prune.h"

// The sources or the bases.
struct side {
	struct gather_request request;
	struct diag *diag;
	struct gather_result result;
	struct error *err;
};

static void side_deinit(struct side *side)
{
	profile_destroy(side->result.profile);
	error_destroy(side->err);
}

static void gather_side(void *context, size_t index)
{
	struct side *side = ((struct side **)context)[index];
	side->err = gather_sources(&side->request, side->diag, &side->result);
}

static bool starts_with_scheme(struct span text)
{
	size_t len = 0;
	while (len < text.len && (char_is_letter(text.data[len]) ||
				  (len && (char_is_digit(text.data[len]) || text.data[len] == '+' ||
					   text.data[len] == '-' || text.data[len] == '.'))))
		len++;
	return len && span_starts_with(span_skip(text, len), ":");
}

struct error *load_finish(struct profile *profile, const struct options *options,
			  struct open_binaries *binaries, struct diag *diag)
{
	struct symbolize_settings settings = {
		.mode = options->symbolize,
		.skip = options->symbolize_skip,
		.http = &options->source.http,
		.timeout_seconds = options->source.timeout_seconds,
		.is_brief = options->warns_briefly,
		.binaries = binaries,
	};
	TRY(symbolize_profile(profile, &settings, diag));
	idle_add_labels(profile);
	unlisted_combine(profile, diag);

	CLEANUP(error_destroyp) struct error *unpruned = prune_dropped_frames(profile);
	if (unpruned)
		diag_warn(diag, "%s: no frame is dropped, since a pattern is invalid: %s",
			  profile_string(profile, profile->source_name), error_message(unpruned));
	// pprof: it names a nameless mapping by its URL for a while, and so takes any such name
	// back.
	vec_for_each (mapping, &profile->mappings)
		if (!mapping->build_id && starts_with_scheme(profile_text(profile, mapping->file)))
			mapping->file = 0;
	if (span_of(options->add_comment).len)
		vec_push(&profile->comments,
			 profile_intern(profile, span_of(options->add_comment)));
	return NULL;
}

static void explain_empty(const struct profile *profile, struct diag *diag)
{
	struct span type = profile_text(profile, vec_last(&profile->sample_types).type);
	const char *advice = "";
	if (span_is(type, "delay"))
		advice = "; Go records waiting only after runtime.SetMutexProfileFraction or "
			 "SetBlockProfileRate";
	else if (span_is(type, "cpu"))
		advice =
			"; if the program was idle, a goroutine dump or pid:N shows where it waits";
	diag_warn(diag, "%s: the profile has no samples%s",
		  profile_string(profile, profile->source_name), advice);
}

static void save_copy(const void *options, struct profile *profile, struct diag *diag)
{
	CLEANUP(error_destroyp) struct error *err = load_finish(profile, options, NULL, diag);
	if (!err)
		saved_copy_write(profile, diag);
}

static struct gather_request request_for(const text_list *names, const struct options *options,
					 const struct source_settings *settings,
					 struct program_choice program)
{
	// A check that passes on half of the data is worse than none.
	return (struct gather_request){names->items,
				       names->len,
				       settings,
				       program,
				       .needs_all = options->report.fail_above >= 0,
				       .labels_runs = options->labels_runs,
				       .rescue = save_copy,
				       .context = options};
}

static bool takes_time(const char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (source_kind_of(names[i])->is_transitory)
			return true;
	return false;
}

bool load_takes_time(const text_list *sources, const struct options *options)
{
	return takes_time(sources->items, sources->len) ||
	       takes_time(options->base.items, options->base.len) ||
	       takes_time(options->diff_base.items, options->diff_base.len);
}

// Files come before a fetch or a recording, which would be a waste if one of them were bad.
static void gather_sides(struct side *source, struct side *base)
{
	bool is_source_slow = takes_time(source->request.names, source->request.name_count);
	bool is_base_slow = takes_time(base->request.names, base->request.name_count);
	struct side *sides[] = {source, base};
	if (!base->request.name_count || is_source_slow == is_base_slow) {
		parallel_for(base->request.name_count ? 2 : 1, 2, gather_side, sides);
		return;
	}
	gather_side(sides, is_source_slow);
	if (!source->err && !base->err)
		gather_side(sides, is_base_slow);
}

static bool has_kind(const text_list *names, const struct source_kind *kind)
{
	vec_for_each (name, names)
		if (source_kind_of(*name) == kind)
			return true;
	return false;
}

static size_t count_standard_inputs(const text_list *names)
{
	size_t count = 0;
	vec_for_each (name, names)
		count += strcmp(*name, "-") == 0;
	return count;
}

static struct error *subtract(struct side *source, struct side *base, const struct options *options,
			      struct diag *diag)
{
	struct difference_settings settings = {options->diff_base.len, options->normalize};
	if (settings.marks_base && !options->normalize && !options->report.normalize)
		difference_warn_of_lengths(source->result.profile, base->result.profile, diag);
	AUTO_FREE char *base_name = source_display_name(base->request.names[0]);
	struct error *err =
		difference_take(&source->result.profile, &base->result.profile, settings);
	return error_wrap(err, "subtracting %s", base_name);
}

// What was fetched or recorded cannot be had again, even if the other side is of no use.
static void rescue(struct side *side, const struct options *options, struct diag *diag)
{
	if (side->result.profile && side->result.has_transitory_source)
		save_copy(options, side->result.profile, diag);
}

// Leaves the result in `source`.
static struct error *join_sides(struct side *source, struct side *base,
				const struct options *options, struct diag *diag)
{
	TRY(TAKE(source->err));
	TRY(TAKE(base->err));
	program_warn_of_unused(&source->request.program, diag);
	bool is_transitory =
		source->result.has_transitory_source || base->result.has_transitory_source;
	if (options->source.seconds > 0 && !is_transitory)
		diag_warn(diag, "ignoring -seconds, which is for a URL or pid:N");
	if (source->result.profile->samples.len == 0)
		explain_empty(source->result.profile, diag);
	if (base->request.name_count)
		TRY(subtract(source, base, options, diag));
	source->result.has_transitory_source = is_transitory;
	return NULL;
}

static struct error *load(const text_list *sources, const struct options *options,
			  struct interruption *interruption, struct diag *diag,
			  struct gather_result *result)
{
	const struct report_settings *report = &options->report;
	const char *tag_options[] = {report->filters.tagfocus, report->filters.tagignore,
				     report->filters.tagshow, report->tagroot, report->tagleaf};
	struct source_settings settings = options->source;
	settings.binaries = options->binaries;
	settings.symbolize = options->symbolize;
	settings.symbolize_skip = options->symbolize_skip;
	settings.query.tag_options = (text_list){tag_options, ARRAY_LEN(tag_options)};

	const text_list *bases = options->diff_base.len ? &options->diff_base : &options->base;
	if (!options->normalize && !report->normalize)
		settings.query.comparison = stored_comparison(sources, bases);
	// Two threads would each get some pieces of it.
	if (count_standard_inputs(sources) + count_standard_inputs(bases) > 1)
		return error_new(
			"- is named more than once, but standard input can be read only once");
	TRY(symbolize_check_skip(options->symbolize_skip));
	AUTO_FREE atomic_bool *is_used = NEW_ARRAY(atomic_bool, options->binaries.len);
	struct program_choice program = {options->binaries, is_used, options->buildid, !bases->len};
	CLEANUP(diag_deinit) struct diag base_diag = {0};
	CLEANUP(side_deinit)
	struct side source = {request_for(sources, options, &settings, program), diag};
	CLEANUP(side_deinit)
	struct side base = {request_for(bases, options, &settings, program), &base_diag};
	if (has_kind(sources, &pid_source) || has_kind(bases, &pid_source)) {
		interruption_catch_ctrl_c(interruption);
		// A fetch would not end early, and so would hold the signal up.
		if (!has_kind(sources, &url_source) && !has_kind(bases, &url_source))
			interruption_defer_endings(interruption);
	}
	settings.stop = interruption->has_come;
	gather_sides(&source, &base);
	interruption_release_ctrl_c(interruption);
	diag_forward(&base_diag, diag);

	struct error *err = join_sides(&source, &base, options, diag);
	if (err) {
		rescue(&base, options, diag);
		rescue(&source, options, diag);
		return err;
	}
	TRY(load_finish(source.result.profile, options, NULL, diag));
	*result = source.result;
	source.result.profile = NULL;
	return NULL;
}

// A URL's path and query may hold a secret, so only its host is passed on.
static str_id shareable_name(struct profile *profile, str_id name, const text_list *sources)
{
	if (!name || !has_kind(sources, &url_source))
		return name;
	struct span text = profile_text(profile, name), scheme, rest;
	if (span_cut(text, "://", &scheme, &rest))
		text = rest;
	text = span_head(text, strcspn(text.data, "/?# "));
	AUTO_FREE char *host = sources->len > 1 ? memory_printf("%zu sources", sources->len)
						: memory_printf("%.*s", SPAN_ARG(text));
	return profile_intern(profile, span_of(host));
}

static void make_shareable(struct profile *profile, const text_list *sources,
			   const struct options *options, const struct diag *diag)
{
	const text_list *bases = options->diff_base.len ? &options->diff_base : &options->base;
	profile->shareable.source_name = shareable_name(profile, profile->source_name, sources);
	profile->shareable.base_name = shareable_name(profile, profile->base_name, bases);
	profile->shareable.warnings = profile_intern(profile, buffer_span(&diag->kinds));
}

struct error *load_profile(const text_list *sources, const struct options *options,
			   struct diag *diag, struct profile **profile_out)
{
	CLEANUP(buffer_deinit) struct buffer warnings = {0};
	struct gather_result loaded = {0};
	CLEANUP(interruption_deinit) struct interruption interruption = {0};
	diag->warnings = &warnings;
	diag->kinds.len = 0;
	struct error *err = load(sources, options, &interruption, diag, &loaded);
	diag->warnings = NULL;
	TRY(err);

	loaded.profile->warnings = profile_intern(loaded.profile, buffer_span(&warnings));
	make_shareable(loaded.profile, sources, options, diag);
	if (loaded.has_transitory_source)
		saved_copy_write(loaded.profile, diag);
	loaded.profile->is_frozen = true;
	*profile_out = loaded.profile;
	return NULL;
}

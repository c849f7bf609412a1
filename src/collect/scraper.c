#include "collect/scraper.h"

#include <inttypes.h>
#include <sys/eventfd.h>

#include "source/source.h"
#include "source/url.h"

enum {
	STACK_BYTES = 2 << 20,
	MAX_PROFILING_SECONDS = 30,
	// How long an answer may take, beyond the profiling: the interval, within these.
	MIN_PATIENCE_SECONDS = 10,
	MAX_PATIENCE_SECONDS = 60,
};

// A Go server takes one CPU profile at a time, so half of each round is left for other people's.
static void settle_times(struct scraper *scraper)
{
	struct source_settings *source = &scraper->settings.source;
	int64_t every = scraper->context->interval / NANOS_PER_SECOND;
	bool is_url = source_kind_of(scraper->target.source) == &url_source;
	int64_t parts = is_url && scraper->target.lasts && source->seconds <= 0 ? 2 : 1;
	// Unless it is to pause between rounds.
	scraper->has_standing_recorder =
		scraper->target.is_recording && (source->seconds <= 0 || source->seconds >= every);
	if (!scraper->target.lasts)
		source->seconds = 0;
	else if (source->seconds <= 0)
		source->seconds = MAX(1, MIN(every / parts, MAX_PROFILING_SECONDS));
	int64_t seconds = is_url ? url_source_seconds(scraper->target.source, source->seconds)
				 : MIN(source->seconds, INT32_MAX);
	scraper->interval = MAX(scraper->context->interval, parts * seconds * NANOS_PER_SECOND);
	if (source->timeout_seconds <= 0)
		source->timeout_seconds =
			seconds + MAX(MIN_PATIENCE_SECONDS, MIN(every, MAX_PATIENCE_SECONDS));
}

struct scraper *scraper_create(struct scraper_context *context, struct target *target, int64_t due)
{
	struct scraper *scraper = NEW(struct scraper);
	scraper->context = context;
	scraper->target = *target;
	scraper->due = due;
	scraper->settings = context->settings;
	settle_times(scraper);
	*target = (struct target){0};
	return scraper;
}

void scraper_destroy(struct scraper *scraper)
{
	target_deinit(&scraper->target);
	baseline_deinit(&scraper->baseline);
	diag_deinit(&scraper->diag);
	error_destroy(scraper->last_err);
	number_map_deinit(&scraper->warnings);
	free(scraper);
}

static void submit(struct scraper *scraper, packed_profile_vec *profiles)
{
	vec_for_each (packed, profiles)
		delivery_submit(scraper->context->delivery, packed);
}

static struct error *tend_recorder(struct scraper *scraper)
{
	struct scrape_request request = {&scraper->settings, &scraper->target,
					 scraper->target.source};
	if (!scraper->recorder)
		return standing_recorder_start(&request, &scraper->recorder);
	CLEANUP(packed_profile_vec_deinit) packed_profile_vec packed = {0};
	struct error *err = standing_recorder_flush(&scraper->recorder, scraper->is_ending,
						    &scraper->diag, &packed);
	submit(scraper, &packed);
	return err;
}

// In a folder, one bad file does not keep the others out.
static struct error *fetch(struct scraper *scraper)
{
	CLEANUP(string_vec_deinit) string_vec sources = {0};
	TRY(scrape_list_sources(&scraper->target, &sources));
	struct error *last_err = NULL;
	vec_for_each (source, &sources) {
		struct scrape_request request = {&scraper->settings, &scraper->target, *source,
						 &scraper->baseline};
		CLEANUP(packed_profile_vec_deinit) packed_profile_vec packed = {0};
		struct error *err = scrape(&request, &scraper->diag, &packed);
		if (err) {
			error_destroy(last_err);
			last_err = err;
		}
		submit(scraper, &packed);
	}
	return last_err;
}

static void *run(void *argument)
{
	struct scraper *scraper = argument;
	scraper->err = scraper->has_standing_recorder ? tend_recorder(scraper) : fetch(scraper);
	scraper->is_done = true;
	eventfd_write(scraper->context->done_fd, 1);
	return NULL;
}

// One that differs from an earlier one only in its numbers is not. Nor, of a recording, is one that
// differs in the details at its end, such as a list of the programs that ran in this round.
static bool is_new_warning(struct scraper *scraper, struct span text)
{
	struct span topic, details;
	if (scraper->target.is_recording && span_strip_prefix(&text, scraper->target.source) &&
	    span_cut(span_skip(text, 1), ": ", &topic, &details))
		text = topic;
	uint64_t kind = 0;
	for (size_t i = 0; i < text.len; i++)
		if (!char_is_digit(text.data[i]) && text.data[i] != '.')
			kind = hash_mix(kind, (uint8_t)text.data[i]);
	uint32_t next = (uint32_t)scraper->warnings.count;
	return number_map_intern(&scraper->warnings, kind, next) == next;
}

// A log that repeats itself every few seconds hides what is new.
static void log_outcome(struct scraper *scraper)
{
	struct diag *log = scraper->context->log;
	struct span rest = buffer_span(&scraper->diag.kept);
	for (struct span line; span_next_line(&rest, &line);)
		if (span_strip_prefix(&line, "warning: ") && is_new_warning(scraper, line))
			diag_warn(log, "%.*s", SPAN_ARG(line));
	buffer_deinit(&scraper->diag.kept);
	buffer_deinit(&scraper->diag.kinds);

	if (scraper->err && (!scraper->last_err || strcmp(error_message(scraper->err),
							  error_message(scraper->last_err)) != 0))
		diag_warn(log, "%s; trying again each round", error_message(scraper->err));
	if (!scraper->err && scraper->last_err) {
		AUTO_FREE char *name = source_display_name(scraper->target.source);
		diag_note(log, "%s works again", name);
	}
	scraper->context->failed_count += scraper->err != NULL;
	error_destroy(scraper->last_err);
	scraper->last_err = TAKE(scraper->err);
	scraper->last_fetch = clock_wall();
}

// A fetch that lasts the interval ends a little after the next is due, which then starts at once.
static void schedule_next(struct scraper *scraper)
{
	struct scraper_context *context = scraper->context;
	int64_t now = clock_monotonic(), missed = (now - scraper->due) / scraper->interval - 1;
	scraper->due = MAX(scraper->due + scraper->interval, now);
	if (missed <= 0 || scraper->last_err || scraper->has_standing_recorder)
		return;
	context->missed_count += (uint64_t)missed;
	AUTO_FREE char *name = source_display_name(scraper->target.source);
	diag_warn(context->log, "%s: it is slow, and missed %" PRId64 " round%s", name, missed,
		  missed == 1 ? "" : "s");
}

void scraper_start(struct scraper *scraper)
{
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	scraper->is_done = false;
	int failure = pthread_create(&scraper->thread, &attributes, run, scraper);
	pthread_attr_destroy(&attributes);
	scraper->is_running = !failure;
	if (!failure)
		return;
	AUTO_FREE char *name = source_display_name(scraper->target.source);
	scraper->err = error_errno(failure, "%s: cannot start a thread", name);
	log_outcome(scraper);
	schedule_next(scraper);
}

void scraper_end_recording(struct scraper *scraper)
{
	scraper->is_ending = scraper->recorder != NULL;
	if (scraper->is_ending)
		scraper_start(scraper);
}

void scraper_await(struct scraper *scraper)
{
	if (!scraper->is_running)
		return;
	pthread_join(scraper->thread, NULL);
	scraper->is_running = scraper->is_ending = false;
	log_outcome(scraper);
	schedule_next(scraper);
}

void scraper_reap(struct scraper *scraper)
{
	if (scraper->is_done)
		scraper_await(scraper);
}

#include "collect/job.h"

#include <inttypes.h>
#include <sys/eventfd.h>

#include "source/url.h"

enum {
	STACK_BYTES = 2 << 20,
	MAX_PROFILING_SECONDS = 30,
	// How long an answer may take, beyond the profiling: the interval, within these.
	MIN_PATIENCE_SECONDS = 10,
	MAX_PATIENCE_SECONDS = 60,
};

// A Go server takes one CPU profile at a time, so half of each round is left for other people's.
static void settle_times(struct job *job)
{
	struct source_settings *source = &job->settings.source;
	int64_t every = job->context->interval / NANOS_PER_SECOND;
	bool is_url = source_kind_of(job->target.source) == &url_source;
	int64_t parts = is_url && job->target.lasts && source->seconds <= 0 ? 2 : 1;
	if (!job->target.lasts)
		source->seconds = 0;
	else if (source->seconds <= 0)
		source->seconds = MAX(1, MIN(every / parts, MAX_PROFILING_SECONDS));
	int64_t seconds = is_url ? url_source_seconds(job->target.source, source->seconds)
				 : MIN(source->seconds, INT32_MAX);
	job->interval = MAX(job->context->interval, parts * seconds * NANOS_PER_SECOND);
	if (source->timeout_seconds <= 0)
		source->timeout_seconds =
			seconds + MAX(MIN_PATIENCE_SECONDS, MIN(every, MAX_PATIENCE_SECONDS));
}

struct job *job_create(struct job_context *context, struct target *target, int64_t due)
{
	struct job *job = NEW(struct job);
	job->context = context;
	job->target = *target;
	job->due = due;
	job->settings = context->settings;
	settle_times(job);
	*target = (struct target){0};
	return job;
}

void job_destroy(struct job *job)
{
	target_deinit(&job->target);
	baseline_deinit(&job->baseline);
	diag_deinit(&job->diag);
	error_destroy(job->last_err);
	number_map_deinit(&job->warnings);
	free(job);
}

// In a folder, one bad file does not keep the others out.
static struct error *fetch(struct job *job)
{
	CLEANUP(string_vec_deinit) string_vec sources = {0};
	TRY(scrape_list_sources(&job->target, &sources));
	struct error *last_err = NULL;
	vec_for_each (source, &sources) {
		struct scrape_request request = {&job->settings, &job->target, *source,
						 &job->baseline};
		CLEANUP(buffer_deinit) struct buffer packed = {0};
		struct error *err = scrape(&request, &job->diag, &packed);
		if (err) {
			error_destroy(last_err);
			last_err = err;
		} else if (packed.len) {
			delivery_submit(job->context->delivery, &packed);
		}
	}
	return last_err;
}

static void *run(void *argument)
{
	struct job *job = argument;
	job->err = fetch(job);
	job->is_done = true;
	eventfd_write(job->context->done_fd, 1);
	return NULL;
}

// One that differs from an earlier one only in its numbers is not.
static bool is_new_warning(struct job *job, struct span text)
{
	uint64_t kind = 0;
	for (size_t i = 0; i < text.len; i++)
		if (!char_is_digit(text.data[i]) && text.data[i] != '.')
			kind = hash_mix(kind, (uint8_t)text.data[i]);
	uint32_t next = (uint32_t)job->warnings.count;
	return number_map_intern(&job->warnings, kind, next) == next;
}

// A log that repeats itself every few seconds hides what is new.
static void log_outcome(struct job *job)
{
	struct diag *log = job->context->log;
	struct span rest = buffer_span(&job->diag.kept);
	for (struct span line; span_next_line(&rest, &line);)
		if (span_strip_prefix(&line, "warning: ") && is_new_warning(job, line))
			diag_warn(log, "%.*s", SPAN_ARG(line));
	buffer_deinit(&job->diag.kept);

	if (job->err &&
	    (!job->last_err || strcmp(error_message(job->err), error_message(job->last_err)) != 0))
		diag_warn(log, "%s; trying again each round", error_message(job->err));
	if (!job->err && job->last_err) {
		AUTO_FREE char *name = source_display_name(job->target.source);
		diag_note(log, "%s works again", name);
	}
	job->context->failed_count += job->err != NULL;
	error_destroy(job->last_err);
	job->last_err = TAKE(job->err);
}

// A fetch that lasts the interval ends a little after the next is due, which then starts at once.
static void schedule_next(struct job *job)
{
	struct job_context *context = job->context;
	int64_t now = clock_monotonic(), missed = (now - job->due) / job->interval - 1;
	job->due = MAX(job->due + job->interval, now);
	if (missed <= 0 || job->last_err)
		return;
	context->missed_count += (uint64_t)missed;
	AUTO_FREE char *name = source_display_name(job->target.source);
	diag_warn(context->log, "%s: it is slow, and missed %" PRId64 " round%s", name, missed,
		  missed == 1 ? "" : "s");
}

void job_start(struct job *job)
{
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	job->is_done = false;
	int failure = pthread_create(&job->thread, &attributes, run, job);
	pthread_attr_destroy(&attributes);
	job->is_running = !failure;
	if (!failure)
		return;
	AUTO_FREE char *name = source_display_name(job->target.source);
	job->err = error_errno(failure, "%s: cannot start a thread", name);
	log_outcome(job);
	schedule_next(job);
}

void job_reap(struct job *job)
{
	if (!job->is_running || !job->is_done)
		return;
	pthread_join(job->thread, NULL);
	job->is_running = false;
	log_outcome(job);
	schedule_next(job);
}

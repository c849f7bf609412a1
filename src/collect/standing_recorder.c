#include "collect/standing_recorder.h"

#include <pthread.h>

#include "collect/recorded.h"
#include "sampler/sampler.h"
#include "sampler/sink/handover.h"
#include "source/pid.h"
#include "symbolize/open_binaries.h"

#define UNUSED_BINARY_KEPT_FOR (300 * NANOS_PER_SECOND)

struct standing_recorder {
	struct scrape_request request;
	struct source_settings settings;
	struct symbolize_settings symbols;
	struct open_binaries binaries;
	pthread_t thread;
	atomic_int stop;

	// What is left at the end. It is the thread's, until that is joined.
	struct profile *rest;
	struct recording recording;
	struct diag said;
	struct error *err;
};

static void destroy(struct standing_recorder *recorder)
{
	handover_destroy(recorder->settings.handover);
	open_binaries_deinit(&recorder->binaries);
	profile_destroy(recorder->rest);
	recording_deinit(&recorder->recording);
	diag_deinit(&recorder->said);
	error_destroy(recorder->err);
	free(recorder);
}

static void *record(void *context)
{
	struct standing_recorder *recorder = context;
	recorder->err = pid_source_record(recorder->request.source, &recorder->settings,
					  recorder->rest, &recorder->said, &recorder->recording);
	return NULL;
}

static bool await_first_tick(struct standing_recorder *recorder)
{
	CLEANUP(profile_destroyp) struct profile *profile = profile_create();
	CLEANUP(recording_deinit) struct recording recording = {0};
	CLEANUP(diag_deinit) struct diag unheard = {0};
	return handover_take(recorder->settings.handover, (struct handover_request){0}, profile,
			     &unheard, &recording);
}

struct error *standing_recorder_start(const struct scrape_request *request,
				      struct standing_recorder **recorder_out)
{
	struct standing_recorder *recorder = NEW(struct standing_recorder);
	*recorder = (struct standing_recorder){*request, scrape_source_settings(request),
					       .rest = profile_create()};
	recorder->symbols = scrape_symbolize_settings(request->settings);
	recorder->symbols.binaries = &recorder->binaries;
	recorder->said.subject = request->source;
	recorder->settings.handover = handover_create();
	recorder->settings.stop = &recorder->stop;
	int failure = pthread_create(&recorder->thread, NULL, record, recorder);
	if (!failure && await_first_tick(recorder)) {
		*recorder_out = recorder;
		return NULL;
	}
	if (!failure)
		pthread_join(recorder->thread, NULL);
	struct error *err = failure	    ? error_errno(failure, "cannot start a thread")
			    : recorder->err ? TAKE(recorder->err)
					    : error_new("it has ended");
	destroy(recorder);
	return error_wrap(err, "%s", request->source);
}

static struct error *finish(struct standing_recorder *recorder, struct diag *diag,
			    packed_profile_vec *packed)
{
	recorder->stop = 1;
	pthread_join(recorder->thread, NULL);
	diag_forward(&recorder->said, diag);
	struct error *err = recorded_pack(recorder->request.target, recorder->rest,
					  &recorder->recording, &recorder->symbols, diag, packed);
	destroy(recorder);
	return err;
}

static struct error *flush(struct standing_recorder **place, bool is_last, struct diag *diag,
			   packed_profile_vec *packed)
{
	struct standing_recorder *recorder = *place;
	CLEANUP(profile_destroyp) struct profile *profile = profile_create();
	CLEANUP(recording_deinit) struct recording recording = {0};
	if (is_last ||
	    !handover_take(recorder->settings.handover, (struct handover_request){.drains = true},
			   profile, diag, &recording))
		return finish(TAKE(*place), diag, packed);
	open_binaries_close_unused(&recorder->binaries, UNUSED_BINARY_KEPT_FOR);
	return recorded_pack(recorder->request.target, profile, &recording, &recorder->symbols,
			     diag, packed);
}

struct error *standing_recorder_flush(struct standing_recorder **recorder, bool is_last,
				      struct diag *diag, packed_profile_vec *packed)
{
	const char *source = diag->subject = (*recorder)->request.source;
	struct error *err = flush(recorder, is_last, diag, packed);
	diag->subject = NULL;
	memory_trim(); // Or the largest round would set our size for good.
	return error_wrap(err, "%s", source);
}

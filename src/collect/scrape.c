#include "collect/scrape.h"

#include <sys/stat.h>

#include "collect/recorded.h"
#include "sampler/sampler.h"
#include "source/gather.h"
#include "source/pid.h"
#include "source/source.h"
#include "source/url.h"
#include "symbolize/symbolize.h"
#include "transform/idle.h"

// Enough for a history, and cheap enough to leave on.
enum { MANY_PROCESSES_HZ = 19 };

struct error *scrape_list_sources(const struct target *target, string_vec *sources)
{
	struct stat status;
	if (stat(target->source, &status) == 0 && S_ISDIR(status.st_mode))
		return error_wrap(file_list_folder(target->source, sources), "%s", target->source);
	vec_push(sources, memory_string(target->source));
	return NULL;
}

// A file keeps its time, so that it is the same profile when it is collected again.
static int64_t time_of(const char *source, int64_t fetch_time)
{
	struct stat status;
	int failure = strcmp(source, "-") == 0 ? fstat(0, &status) : stat(source, &status);
	int64_t time;
	if (failure || !S_ISREG(status.st_mode) ||
	    __builtin_mul_overflow(status.st_mtim.tv_sec, NANOS_PER_SECOND, &time) ||
	    __builtin_add_overflow(time, status.st_mtim.tv_nsec, &time))
		return fetch_time;
	return time;
}

struct source_settings scrape_source_settings(const struct scrape_request *request)
{
	struct source_settings settings = request->settings->source;
	settings.seconds = request->target->lasts ? settings.seconds : 0;
	settings.symbolize = request->settings->symbolize;
	settings.symbolize_skip = request->settings->symbolize_skip;
	settings.labels_cgroups = true;
	if (!settings.hz && request->target->is_recording && pid_source_is_many(request->source))
		settings.hz = MANY_PROCESSES_HZ;
	return settings;
}

struct symbolize_settings scrape_symbolize_settings(const struct scrape_settings *settings)
{
	return (struct symbolize_settings){
		.mode = settings->symbolize,
		.skip = settings->symbolize_skip,
		.http = &settings->source.http,
		.timeout_seconds = settings->source.timeout_seconds,
	};
}

struct packing {
	const struct scrape_request *request;
	const struct profile *profile;
	struct hash128 id;
	struct buffer *packed;
};

static struct error *identify(void *context)
{
	struct packing *packing = context;
	return batch_identify(packing->profile, &packing->request->target->labels, &packing->id);
}

static struct error *encode(void *context)
{
	struct packing *packing = context;
	packed_profile_pack(packing->profile, &packing->request->target->labels, packing->id,
			    packing->packed);
	return NULL;
}

static struct error *pack(const struct scrape_request *request, struct profile *profile,
			  struct diag *diag, packed_profile_vec *packed)
{
	if (request->baseline && request->target->may_accumulate)
		TRY(delta_apply(request->baseline, profile, diag));
	if (profile->sample_types.len == 0)
		return NULL;

	// The id comes first, so that it does not depend on which symbols can be found today.
	CLEANUP(buffer_deinit) struct buffer bytes = {0};
	struct packing packing = {request, profile, .packed = &bytes};
	TRY(memory_try(identify, &packing));
	struct symbolize_settings symbols = scrape_symbolize_settings(request->settings);
	TRY(symbolize_profile(profile, &symbols, diag));
	idle_add_labels(profile);
	TRY(memory_try(encode, &packing));
	vec_push(packed, bytes);
	bytes = (struct buffer){0};
	return NULL;
}

static struct error *record(const struct scrape_request *request, struct diag *diag,
			    packed_profile_vec *packed)
{
	struct source_settings settings = scrape_source_settings(request);
	CLEANUP(profile_destroyp) struct profile *profile = profile_create();
	CLEANUP(recording_deinit) struct recording recording = {0};
	diag->subject = request->source;
	struct error *err =
		pid_source_record(request->source, &settings, profile, diag, &recording);
	struct symbolize_settings symbols = scrape_symbolize_settings(request->settings);
	err = err ? err
		  : recorded_pack(request->target, profile, &recording, &symbols, diag, packed);
	diag->subject = NULL;
	return error_wrap(err, "%s", request->source);
}

struct error *scrape(const struct scrape_request *request, struct diag *diag,
		     packed_profile_vec *packed)
{
	if (request->target->is_recording)
		return record(request, diag, packed);
	struct source_settings settings = scrape_source_settings(request);
	int64_t start = clock_wall();
	// Go's heap profile is up to two collections old, unless it is asked to run one.
	bool runs_gc = request->target->wants_gc && !request->settings->skips_gc;
	AUTO_FREE char *source = memory_printf("%s%s", request->source, runs_gc ? "?gc=1" : "");
	struct gather_result result;
	TRY(gather_sources(&(struct gather_request){(const char *[]){source}, 1, &settings}, diag,
			   &result));
	CLEANUP(profile_destroyp) struct profile *profile = result.profile;
	if (profile->time_nanos == 0)
		profile->time_nanos = time_of(request->source, start);
	if (profile->duration_nanos == 0 && source_kind_of(source) == &url_source)
		profile->duration_nanos =
			url_source_seconds(source, settings.seconds) * NANOS_PER_SECOND;

	AUTO_FREE char *name = source_display_name(request->source);
	diag->subject = name;
	struct error *err = pack(request, profile, diag, packed);
	diag->subject = NULL;
	return error_wrap(err, "%s", name);
}

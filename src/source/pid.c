#include "source/pid.h"

#include "base/clock.h"
#include "sampler/look/live_look.h"
#include "sampler/sampler.h"
#include "symbolize/symbolize.h"

#define PREFIX "pid:"

enum { DEFAULT_SECONDS = 10, MAX_SECONDS = 1000000000 };

static bool recognizes(const char *name)
{
	return span_starts_with(span_of(name), PREFIX);
}

struct span pid_source_time(const char *name)
{
	const char *slash = strchr(name, '/');
	return span_of(slash ? slash + 1 : "wall");
}

struct error *pid_name_passing_files(struct profile *profile, const struct source_settings *source,
				     struct diag *diag)
{
	CLEANUP(vec_deinit) index_vec lasting = {0};
	for (uint32_t i = 0; i < profile->mappings.len; i++) {
		struct mapping *mapping = &profile->mappings.items[i];
		if (!mapping->local_path) {
			mapping->has_functions = true; // So that it is passed over.
			vec_push(&lasting, i);
		}
	}
	struct error *err = NULL;
	if (lasting.len < profile->mappings.len)
		err = symbolize_profile(profile,
					&(struct symbolize_settings){source->symbolize,
								     source->symbolize_skip,
								     &source->http},
					diag);
	vec_for_each (mapping, &profile->mappings)
		mapping->local_path = 0;
	vec_for_each (index, &lasting)
		profile->mappings.items[*index].has_functions = false;
	return err;
}

static struct error *load(const char *name, const struct source_settings *source,
			  struct profile *profile, struct diag *diag)
{
	int64_t id;
	const char *number = name + strlen(PREFIX);
	struct span time = pid_source_time(name);
	if (!span_to_i64((struct span){number, strcspn(number, "/")}, &id) ||
	    !(span_is(time, "wall") || span_is(time, "cpu") || span_is(time, "now")))
		return error_new(
			"expected the number of a process, as in pid:1234, or pid:1234/cpu for its CPU time, "
			"or pid:1234/now for one look");
	int64_t seconds = source->seconds > 0 ? MIN(source->seconds, MAX_SECONDS) : DEFAULT_SECONDS;
	struct sampler_settings settings = {
		.mode = span_is(time, "cpu") ? SAMPLER_CPU : SAMPLER_WALL,
		.hz = SAMPLER_DEFAULT_HZ,
		.duration = source->handover ? 0 : seconds * NANOS_PER_SECOND,
		.last = source->last,
		.handover = source->handover,
		.native = source->native,
		.kernel = source->kernel,
		.shows_progress = true,
		.stop = source->stop,
	};
	if (settings.kernel)
		TRY(sampler_check_kernel());
	TRY(sampler_find_process(id, &settings.pid));
	CLEANUP(recording_deinit) struct recording recording = {0};
	TRY(span_is(time, "now") ? look_at_process(&settings, profile, diag, &recording)
				 : sampler_record(&settings, profile, diag, &recording));
	return pid_name_passing_files(profile, source, diag);
}

const struct source_kind pid_source = {recognizes, load, .waits = true, .is_transitory = true};

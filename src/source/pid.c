#include "source/pid.h"

#include "base/clock.h"
#include "sampler/look/live_look.h"
#include "sampler/sampler.h"
#include "sampler/sink/handover.h"
#include "symbolize/symbolize.h"

enum { DEFAULT_SECONDS = 10, MAX_SECONDS = 1000000000 };

static bool recognizes(const char *name)
{
	return span_starts_with(span_of(name), PID_PREFIX);
}

// A regex or a path has slashes of its own, so only the end can name the time.
static const char *take_time(struct span *text)
{
	static const char *const endings[] = {"/wall", "/cpu", "/now"};
	for (size_t i = 0; i < ARRAY_LEN(endings); i++)
		if (span_strip_suffix(text, endings[i]))
			return endings[i] + 1;
	return "wall";
}

const char *pid_source_time(const char *source)
{
	struct span text = span_of(source);
	return take_time(&text);
}

bool pid_source_is_many(const char *source)
{
	struct span text = span_skip(span_of(source), strlen(PID_PREFIX));
	take_time(&text);
	return process_filter_recognizes(text);
}

struct error *pid_name_parse(const char *text, struct pid_name *name)
{
	struct span rest = span_of(text);
	name->time = take_time(&rest);
	name->has_time = rest.len < strlen(text);
	name->has_filter = process_filter_recognizes(rest);
	if (name->has_filter && strcmp(name->time, "now") == 0)
		return error_new("one look takes one process, as in pid:1234/now");
	if (name->has_filter)
		return process_filter_parse(rest, &name->filter);
	if (span_to_i64(rest, &name->id))
		return NULL;
	return error_new(
		"expected the number of a process, as in pid:1234, or pid:1234/cpu for its "
		"CPU time, or pid:1234/now for one look; for many, pid:all, pid:name=REGEX "
		"or pid:cgroup=PATH");
}

void pid_name_deinit(struct pid_name *name)
{
	process_filter_deinit(&name->filter);
}

struct error *pid_name_resolve(const struct pid_name *name, struct sampler_settings *settings)
{
	if (!name->has_filter) {
		settings->hints_at_children = !settings->follows_children;
		return sampler_find_process(name->id, &settings->pid);
	}
	settings->filter = &name->filter;
	settings->labels_cgroups = true;
	return sampler_check_system();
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

static struct error *record(const char *text, const struct source_settings *source,
			    struct profile *profile, struct diag *diag, struct recording *recording)
{
	CLEANUP(pid_name_deinit) struct pid_name name = {0};
	TRY(pid_name_parse(text, &name));
	int64_t seconds = source->seconds > 0 ? MIN(source->seconds, MAX_SECONDS) : DEFAULT_SECONDS;
	struct sampler_settings settings = {
		.mode = strcmp(name.time, "cpu") == 0 ? SAMPLER_CPU : SAMPLER_WALL,
		.hz = source->hz ? source->hz : SAMPLER_DEFAULT_HZ,
		.duration = source->handover ? 0 : seconds * NANOS_PER_SECOND,
		.last = source->last,
		.handover = source->handover,
		.follows_children = source->children,
		.labels_cgroups = source->labels_cgroups,
		.native = source->native,
		.kernel = source->kernel,
		.shows_progress = !source->handover,
		.stop = source->stop,
	};
	TRY(sampler_check_hz(settings.hz));
	if (settings.kernel)
		TRY(sampler_check_kernel());
	TRY(pid_name_resolve(&name, &settings));
	if (strcmp(name.time, "now") != 0)
		return sampler_record(&settings, profile, diag, recording);
	if (source->children)
		diag_warn(diag, "ignoring -children: one look takes one process");
	return look_at_process(&settings, profile, diag, recording);
}

struct error *pid_source_record(const char *source, const struct source_settings *settings,
				struct profile *profile, struct diag *diag,
				struct recording *recording)
{
	struct error *err = record(source + strlen(PID_PREFIX), settings, profile, diag, recording);
	handover_close(settings->handover);
	return err;
}

static struct error *load(const char *name, const struct source_settings *source,
			  struct profile *profile, struct diag *diag)
{
	CLEANUP(recording_deinit) struct recording recording = {0};
	TRY(pid_source_record(name, source, profile, diag, &recording));
	return pid_name_passing_files(profile, source, diag);
}

const struct source_kind pid_source = {recognizes, load, .waits = true, .is_transitory = true};

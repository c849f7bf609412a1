#include "format/jfr/survey.h"

#include "format/text/lines.h"
#include "model/times.h"

// What async-profiler means by an interval of 0.
enum { DEFAULT_CPU_PERIOD = 10 * 1000 * 1000, DEFAULT_WALL_PERIOD = 50 * 1000 * 1000 };

const char *const jfr_event_names[JFR_EVENT_COUNT] = {
	[JFR_IGNORED_EVENT] = "",
	[JFR_EXECUTION_SAMPLE] = "jdk.ExecutionSample",
	[JFR_NATIVE_SAMPLE] = "jdk.NativeMethodSample",
	[JFR_CPU_SAMPLE] = "jdk.CPUTimeSample",
	[JFR_LOST_CPU_SAMPLES] = "jdk.CPUTimeSamplesLost",
	[JFR_WALL_SAMPLE] = "profiler.WallClockSample",
	[JFR_ALLOCATION_SAMPLE] = "jdk.ObjectAllocationSample",
	[JFR_NEW_TLAB] = "jdk.ObjectAllocationInNewTLAB",
	[JFR_OUTSIDE_TLAB] = "jdk.ObjectAllocationOutsideTLAB",
	[JFR_LIVE_OBJECT] = "profiler.LiveObject",
	[JFR_MONITOR_ENTER] = "jdk.JavaMonitorEnter",
	[JFR_PARK] = "jdk.ThreadPark",
	[JFR_SETTING] = "jdk.ActiveSetting",
};

// The settings as they come, in any order.
struct findings {
	struct jfr_settings settings;
	bool counts_cpu, has_wall;
	int64_t interval, wall_interval;
	bool has_event[JFR_EVENT_COUNT];
	struct buffer name, value;
};

static void findings_deinit(struct findings *findings)
{
	buffer_deinit(&findings->name);
	buffer_deinit(&findings->value);
}

void jfr_survey_deinit(struct jfr_survey *survey)
{
	vec_deinit(&survey->event_by_type);
}

// "20 ms", or a bare number of nanoseconds. Anything else is 0.
static int64_t nanos_in(struct span text)
{
	static const char *const units[] = {"ns", "us", "ms", "s"};
	uint64_t count;
	if (!span_take_u64(&text, 10, &count))
		return 0;
	text = span_trim(text);
	for (size_t i = 0; i < ARRAY_LEN(units) && count <= TIMES_MAX / 1000; i++, count *= 1000)
		if (!text.len || span_is(text, units[i]))
			return (int64_t)count;
	return 0;
}

static void note_setting(struct findings *findings, enum jfr_event subject)
{
	struct span name = buffer_span(&findings->name), value = buffer_span(&findings->value);
	if (span_is(name, "enabled")) {
		findings->settings.is_enabled[subject] |= span_is(value, "true");
	} else if (span_is(name, "period")) {
		findings->settings.periods[subject] = nanos_in(value);
	} else if (span_is(name, "event")) {
		findings->counts_cpu = token_is_among(value, "cpu cpu-clock itimer ctimer");
		findings->settings.is_wall_only = span_is(value, "wall");
	} else if (subject == JFR_EXECUTION_SAMPLE && span_is(name, "interval")) {
		findings->interval = nanos_in(value);
	} else if (subject == JFR_EXECUTION_SAMPLE && span_is(name, "wall")) {
		findings->has_wall = true;
		findings->wall_interval = nanos_in(value);
	}
}

static struct jfr_settings settle(const struct findings *findings)
{
	struct jfr_settings settings = findings->settings;
	int64_t wall = findings->has_wall ? findings->wall_interval : findings->interval;
	if (findings->counts_cpu)
		settings.cpu_period = findings->interval ? findings->interval : DEFAULT_CPU_PERIOD;
	if (findings->has_wall || settings.is_wall_only)
		settings.wall_period = wall ? wall : DEFAULT_WALL_PERIOD;
	return settings;
}

static void classify_types(struct jfr_survey *survey, const struct jfr_chunk *chunk)
{
	survey->event_by_type.len = 0;
	vec_for_each (type, &chunk->metadata.types) {
		enum jfr_event event = JFR_EVENT_COUNT - 1;
		while (event && !span_is(type->name, jfr_event_names[event]))
			event--;
		vec_push(&survey->event_by_type, event);
	}
}

// The JDK has two accounts of allocation, each of all bytes. That by TLAB is the finer one.
static void keep_one_account(struct jfr_survey *survey, const bool *has_event)
{
	if (!has_event[JFR_ALLOCATION_SAMPLE])
		return;
	vec_for_each (event, &survey->event_by_type)
		if (*event == (has_event[JFR_NEW_TLAB] ? JFR_ALLOCATION_SAMPLE : JFR_OUTSIDE_TLAB))
			*event = JFR_IGNORED_EVENT;
}

struct error *jfr_survey_chunk(struct jfr_survey *survey, const struct jfr_chunk *chunk)
{
	classify_types(survey, chunk);
	CLEANUP(findings_deinit) struct findings findings = {0};
	struct cursor cur = chunk->events, body;
	for (uint64_t id; jfr_take_event(&cur, &id, &body);) {
		const struct jfr_type *type = jfr_metadata_type(&chunk->metadata, id);
		enum jfr_event event = jfr_survey_event(survey, chunk, type);
		findings.has_event[event] = true;
		if (event != JFR_SETTING && event != JFR_CPU_SAMPLE)
			continue;
		struct jfr_record record;
		jfr_record_read(chunk, type, &body, &record);
		TRY(jfr_chunk_error(&body));
		if (event == JFR_CPU_SAMPLE) {
			int64_t nanos = jfr_chunk_nanos(chunk, record.values[JFR_WEIGHT]);
			if (nanos > 0 &&
			    (!survey->least_cpu_sample || nanos < survey->least_cpu_sample))
				survey->least_cpu_sample = nanos;
			continue;
		}
		findings.name.len = findings.value.len = 0;
		jfr_record_add_text(chunk, &record, JFR_NAME, &findings.name);
		jfr_record_add_text(chunk, &record, JFR_VALUE, &findings.value);
		type = jfr_metadata_type(&chunk->metadata, (uint64_t)record.values[JFR_ID]);
		note_setting(&findings, jfr_survey_event(survey, chunk, type));
	}
	if (findings.has_event[JFR_SETTING])
		survey->settings = settle(&findings);
	keep_one_account(survey, findings.has_event);
	return NULL;
}

// format/jfr/survey.h: what must be known of a chunk before its events can be weighed.
#pragma once

#include "format/jfr/chunk.h"

// The events that are read.
enum jfr_event {
	JFR_IGNORED_EVENT,
	JFR_EXECUTION_SAMPLE,
	JFR_NATIVE_SAMPLE,
	JFR_CPU_SAMPLE,
	JFR_LOST_CPU_SAMPLES,
	JFR_WALL_SAMPLE,
	JFR_ALLOCATION_SAMPLE,
	JFR_NEW_TLAB,
	JFR_OUTSIDE_TLAB,
	JFR_LIVE_OBJECT,
	JFR_MONITOR_ENTER,
	JFR_PARK,
	JFR_SETTING,
	JFR_EVENT_COUNT
};

extern const char *const jfr_event_names[JFR_EVENT_COUNT];

static inline bool jfr_event_is_wait(enum jfr_event event)
{
	return event == JFR_MONITOR_ENTER || event == JFR_PARK;
}

// Periods are in nanoseconds, and 0 where there is none.
struct jfr_settings {
	bool is_enabled[JFR_EVENT_COUNT];
	int64_t periods[JFR_EVENT_COUNT]; // The JDK's. It samples only a few threads in each.
	int64_t cpu_period, wall_period;  // async-profiler's.
	bool is_wall_only;		  // async-profiler's main event is wall time.
};

// Start from all zeros, and keep it from chunk to chunk.
struct jfr_survey {
	VEC(enum jfr_event) event_by_type;
	// Those of the latest chunk that had any: async-profiler writes them only into the first.
	struct jfr_settings settings;
	int64_t least_cpu_sample; // In nanoseconds. A sample that comes late stands for more.
};

void jfr_survey_deinit(struct jfr_survey *survey);

struct error *jfr_survey_chunk(struct jfr_survey *survey, const struct jfr_chunk *chunk);

static inline enum jfr_event jfr_survey_event(const struct jfr_survey *survey,
					      const struct jfr_chunk *chunk,
					      const struct jfr_type *type)
{
	return type ? survey->event_by_type.items[type - chunk->metadata.types.items]
		    : JFR_IGNORED_EVENT;
}

#include "report/time/timeline.h"

#include <math.h>

#include "analysis/time/lanes.h"
#include "base/utf8.h"
#include "report/legend.h"

enum { CELLS = 50, CELLS_PER_MARK = 10, TIME_COLUMNS = 9, HEIGHTS = 8 };

static const char *const bars[HEIGHTS] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
static const char waiting_mark[] = "·";

static void add_time(struct buffer *out, int64_t nanos, size_t columns)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	scale_add_label(&text, scale_automatic(SPAN("ns")), nanos);
	utf8_add_right_aligned(out, buffer_span(&text), columns);
}

static int64_t cell_length(const struct lanes *lanes)
{
	return MAX((lanes->range.until - lanes->range.from) / CELLS, 1);
}

static void add_ruler(struct buffer *out, const struct lanes *lanes, const struct time_axis *axis)
{
	CLEANUP(buffer_deinit) struct buffer ruler = {0};
	for (size_t cell = 0; cell < CELLS; cell += CELLS_PER_MARK) {
		if (ruler.len > cell) // The last mark took this one's room.
			continue;
		utf8_add_left_aligned(&ruler, SPAN(""), cell - ruler.len);
		buffer_add_char(&ruler, '|');
		time_range_add_offset(&ruler, axis, lanes_bucket_start(lanes, cell));
	}
	utf8_add_left_aligned(out, buffer_span(&ruler), CELLS);
	buffer_add_string(out, "  running  waiting\n");
}

// A full bar is one thread that runs, or as many as the lane has at its busiest.
static void add_lane(struct buffer *out, const struct lanes *lanes, const struct lane *lane,
		     const struct profile *view)
{
	double threads = 1, length = (double)cell_length(lanes);
	for (size_t i = 0; i < CELLS; i++)
		threads = MAX(threads, round((double)lane->buckets[i].running / length));
	for (size_t i = 0; i < CELLS; i++) {
		struct activity cell = lane->buckets[i];
		double share = MIN((double)cell.running / length / threads, 1);
		size_t height = (size_t)lround(share * HEIGHTS);
		if (cell.running && (height || cell.running >= cell.waiting))
			buffer_add_string(out, bars[MAX(height, 1) - 1]);
		else
			buffer_add_string(out, cell.waiting ? waiting_mark : " ");
	}
	add_time(out, lane->total.running, TIME_COLUMNS);
	add_time(out, lane->total.waiting, TIME_COLUMNS);
	buffer_add_string(out, "  ");
	lanes_add_short_name(out, profile_text(view, lane->name));
	if (lane->tracks.len > 1)
		buffer_printf(out, ", %zu threads", lane->tracks.len);
	if (threads > 1)
		buffer_printf(out, ", █ = %.0f", threads);
	buffer_add_char(out, '\n');
}

static void add_lanes(struct buffer *out, const struct lanes *lanes, const struct profile *view)
{
	vec_for_each (lane, &lanes->items)
		add_lane(out, lanes, lane, view);
	if (!lanes->omitted_count)
		return;
	add_time(out, lanes->omitted.running, CELLS + TIME_COLUMNS);
	add_time(out, lanes->omitted.waiting, TIME_COLUMNS);
	buffer_printf(out, "  %zu more; -nodecount=0 shows every thread\n", lanes->omitted_count);
}

struct error *timeline_write(struct report *report, struct buffer *out)
{
	TRY(time_range_require_times(report->view, report->type->name));
	CLEANUP(track_table_deinit) struct track_table tracks;
	track_table_init(&tracks, report->view);
	struct lane_request request = {report->settings.split_threads ? LANES_BY_THREAD
								      : LANES_AUTO,
				       ALL_TIME, CELLS, (size_t)MAX(report->settings.nodecount, 0)};
	CLEANUP(lanes_deinit) struct lanes lanes;
	lanes_init(&lanes, &tracks, &request);

	legend_add(report, out);
	buffer_add_string(out, "A cell is ");
	add_time(out, cell_length(&lanes), 0);
	buffer_printf(out, ": ▁ to █ running, %s waiting.\n", waiting_mark);
	add_ruler(out, &lanes, &report->view->axis);
	add_lanes(out, &lanes, report->view);
	if (!lanes.omitted_count || lanes.grouping != LANES_BY_PROCESS)
		return NULL;

	// Brief processes matter too where they run alone, as a linker does.
	request.grouping = LANES_BY_PROGRAM;
	CLEANUP(lanes_deinit) struct lanes programs;
	lanes_init(&programs, &tracks, &request);
	buffer_add_string(out, "\nAll processes, by program:\n");
	add_lanes(out, &programs, report->view);
	return NULL;
}

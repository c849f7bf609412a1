// Lanes over time, and below them the flame chart of the chosen one.
#include "analysis/time/flame_chart.h"
#include "analysis/time/lanes.h"
#include "transform/time_range.h"
#include "tui/state.h"

enum {
	MAX_LANES = 1000,
	MIN_NAME_CELLS = 12,
	MAX_NAME_CELLS = 32,
	CELLS_PER_TICK = 16,
	LEVELS = 8,
	LONG_STEP = 8
};

static const char *const groupings[] = {[LANES_BY_THREAD] = "thread",
					[LANES_BY_POOL] = "pool",
					[LANES_BY_PROCESS] = "process",
					[LANES_BY_PROGRAM] = "program"};

struct timeline {
	struct track_table tracks;
	struct lanes lanes;
	slice_vec slices; // Of the chosen lane.
	enum lane_grouping grouping;
	struct scroll scroll;
	int name_cells, cursor, anchor; // The last two are buckets.
	bool has_anchor;
	int frames_up; // The chosen frame, above the innermost under the cursor.
};

static struct error *build(struct view *view, struct tui *tui)
{
	struct report *report = &tui->scene.report;
	TRY(time_range_require_times(report->view, "timeline"));
	track_table_init(&((struct timeline *)view->own)->tracks, report->view);
	return NULL;
}

static void clear(struct view *view)
{
	struct timeline *timeline = view->own;
	vec_deinit(&timeline->slices);
	lanes_deinit(&timeline->lanes);
	track_table_deinit(&timeline->tracks);
	timeline->lanes = (struct lanes){0};
	timeline->tracks = (struct track_table){0};
}

static struct span name_of(const struct timeline *timeline, size_t lane)
{
	return profile_text(timeline->tracks.view, timeline->lanes.items.items[lane].name);
}

static uint64_t id_of(const struct timeline *timeline, size_t lane)
{
	struct span name = name_of(timeline, lane);
	return hash_bytes(name.data, name.len);
}

static void chart_lane(struct timeline *timeline, const struct scene *scene)
{
	const struct lanes *lanes = &timeline->lanes;
	int64_t step = (lanes->range.until - lanes->range.from) / (int64_t)lanes->bucket_count;
	struct flame_chart_request request = {&scene->nodes,
					      lanes->items.items[timeline->scroll.cursor].busiest,
					      lanes->range, MAX(step, 1)};
	vec_deinit(&timeline->slices);
	timeline->slices = flame_chart_build(&timeline->tracks, &request);
}

static struct error *arrange(struct view *view, struct tui *tui)
{
	struct timeline *timeline = view->own;
	timeline->name_cells = MIN(MAX(tui->body.columns / 4, MIN_NAME_CELLS), MAX_NAME_CELLS);
	int buckets = MAX(tui->body.columns - timeline->name_cells - 1, 1);
	timeline->cursor = MIN(timeline->cursor, buckets - 1);
	timeline->anchor = MIN(timeline->anchor, buckets - 1);
	lanes_deinit(&timeline->lanes);
	lanes_init(
		&timeline->lanes, &timeline->tracks,
		&(struct lane_request){timeline->grouping, ALL_TIME, (size_t)buckets, MAX_LANES});
	if (!timeline->lanes.items.len)
		return error_new("No samples");
	// At first, and if the chosen lane has gone, it is the one that ran most.
	const struct lane *lanes = timeline->lanes.items.items;
	size_t chosen = 0;
	for (size_t i = 0; i < timeline->lanes.items.len; i++) {
		bool is_chosen = id_of(timeline, i) == timeline->scroll.id;
		chosen = is_chosen || lanes[i].total.running > lanes[chosen].total.running ? i
											   : chosen;
		if (is_chosen)
			break;
	}
	timeline->scroll.cursor = chosen;
	timeline->scroll.id = id_of(timeline, chosen);
	chart_lane(timeline, &tui->scene);
	return NULL;
}

static void add_time(const struct timeline *timeline, struct buffer *out, int bucket)
{
	time_range_add_offset(out, &timeline->tracks.view->axis,
			      lanes_bucket_start(&timeline->lanes, (size_t)bucket));
}

static void chosen_buckets(const struct timeline *timeline, int *first_out, int *end_out)
{
	int anchor = timeline->has_anchor ? timeline->anchor : timeline->cursor;
	*first_out = MIN(anchor, timeline->cursor);
	*end_out = MAX(anchor, timeline->cursor) + 1;
}

static void add_chosen_range(const struct timeline *timeline, struct buffer *out)
{
	int first, end;
	chosen_buckets(timeline, &first, &end);
	add_time(timeline, out, first);
	buffer_add_string(out, "..");
	// The end of the whole is left open, or rounding could lose the last moment.
	if ((size_t)end < timeline->lanes.bucket_count || timeline->tracks.view->coverage)
		add_time(timeline, out, end);
}

// Its id is left to the row below the lanes.
static void write_lane_name(struct pen *pen, struct span name)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	lanes_add_short_name(&text, name);
	name = buffer_span(&text);
	size_t id = MIN(span_find(name, SPAN(" (tid ")), span_find(name, SPAN(" (pid ")));
	pen_printf(pen, INK_PLAIN, " %.*s", SPAN_ARG(span_head(name, id)));
}

static void draw_axis(const struct timeline *timeline, struct pen pen)
{
	pen_write(&pen, INK_RUNNING, SPAN(" ▆"));
	pen_write(&pen, INK_FAINT, SPAN(" runs "));
	pen_write(&pen, INK_WAITING, SPAN("·"));
	pen_write(&(struct pen){pen.row, pen.column, timeline->name_cells}, INK_FAINT,
		  SPAN(" waits"));
	CLEANUP(buffer_deinit) struct buffer text = {0};
	for (int bucket = 0; (size_t)bucket + CELLS_PER_TICK / 2 < timeline->lanes.bucket_count;
	     bucket += CELLS_PER_TICK) {
		text.len = 0;
		buffer_add_string(&text, "▏");
		add_time(timeline, &text, bucket);
		pen.column = timeline->name_cells + bucket;
		pen_write(&pen, INK_FAINT, buffer_span(&text));
	}
}

// A cell is full when one thread ran throughout, or as many as ever did in the lane.
static void draw_lane(const struct timeline *timeline, size_t index, struct pen pen)
{
	static const char *const levels[LEVELS] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "▇"};
	const struct lanes *lanes = &timeline->lanes;
	const struct lane *lane = &lanes->items.items[index];
	struct pen name = {pen.row, 0, timeline->name_cells - 1,
			   index == timeline->scroll.cursor ? FILL_CURSOR : 0};
	write_lane_name(&name, name_of(timeline, index));
	pen_fill(&name, INK_PLAIN);

	int64_t full =
		MAX((lanes->range.until - lanes->range.from) / (int64_t)lanes->bucket_count, 1);
	for (size_t i = 0; i < lanes->bucket_count; i++)
		full = MAX(full, lane->buckets[i].running);
	int first, end;
	chosen_buckets(timeline, &first, &end);
	pen.column = timeline->name_cells;
	for (int i = 0; (size_t)i < lanes->bucket_count; i++) {
		struct activity activity = lane->buckets[i];
		int level =
			MIN((int)((double)activity.running / (double)full * LEVELS), LEVELS - 1);
		pen.ground = i >= first && i < end ? FILL_CURSOR : 0;
		pen_repeat(&pen, activity.running ? INK_RUNNING : INK_WAITING,
			   activity.running > 0 ? levels[level]
			   : activity.waiting	? "·"
						: " ",
			   1);
	}
}

static int bucket_at(const struct lanes *lanes, int64_t time)
{
	double share = (double)(time - lanes->range.from) /
		       (double)MAX(lanes->range.until - lanes->range.from, 1);
	return (int)(share * (double)lanes->bucket_count + 0.5);
}

static bool is_under_cursor(const struct timeline *timeline, const struct slice *slice)
{
	return bucket_at(&timeline->lanes, slice->start) <= timeline->cursor &&
	       timeline->cursor < bucket_at(&timeline->lanes, slice->start + slice->duration);
}

// The frame under the cursor that is chosen, or NULL.
static const struct slice *chosen_slice(struct timeline *timeline)
{
	int depth = -1;
	vec_for_each (slice, &timeline->slices)
		depth = is_under_cursor(timeline, slice) ? (int)slice->depth : depth;
	timeline->frames_up = MAX(MIN(timeline->frames_up, depth), 0);
	vec_for_each (slice, &timeline->slices)
		if (is_under_cursor(timeline, slice) &&
		    (int)slice->depth == depth - timeline->frames_up)
			return slice;
	return NULL;
}

// It scrolls so that the chosen frame shows, with as many of its callers as fit.
static void draw_chart(struct view *view, struct scene *scene, struct area area)
{
	struct timeline *timeline = view->own;
	const struct slice *chosen = chosen_slice(timeline);
	view->node = chosen && !timeline->has_anchor ? chosen->node : NO_INDEX;
	int top = chosen ? MAX((int)chosen->depth + 1 - area.rows, 0) : 0,
	    left = timeline->name_cells;
	if (top)
		pen_printf(&(struct pen){area.top, 1, left - 1}, INK_FAINT, "↑ %d more", top);
	vec_for_each (slice, &timeline->slices) {
		int row = (int)slice->depth - top;
		struct pen pen = {
			area.top + row, left + bucket_at(&timeline->lanes, slice->start),
			left + bucket_at(&timeline->lanes, slice->start + slice->duration)};
		if (row >= 0 && row < area.rows)
			scene_draw_box(pen,
				       slice == chosen ? FILL_CURSOR | BOLD
						       : scene_fill(scene, slice->node),
				       node_table_name(&scene->nodes, slice->node));
	}
}

static void draw(struct view *view, struct tui *tui, struct area area)
{
	struct timeline *timeline = view->own;
	size_t count = timeline->lanes.items.len;
	int rows = (int)MIN(count, (size_t)MAX((area.rows - 2) / 2, 1));
	scroll_fit(&timeline->scroll, count, rows);
	draw_axis(timeline, pen_for_row(area, 0));
	for (int i = 0; i < rows; i++)
		draw_lane(timeline, timeline->scroll.top + (size_t)i, pen_for_row(area, i + 1));
	struct pen rule = pen_for_row(area, rows + 1);
	AUTO_FREE char *omitted =
		memory_printf(" without the %zu that ran least ", timeline->lanes.omitted_count);
	if (timeline->lanes.omitted_count)
		pen_write_last(&rule, INK_FAINT, span_of(omitted));
	scroll_write_place(&timeline->scroll, count, &rule);
	uint32_t track = timeline->lanes.items.items[timeline->scroll.cursor].busiest;
	pen_repeat(&rule, INK_FAINT, "─", 1);
	pen_printf(
		&rule, BOLD, " %s ",
		profile_string(timeline->tracks.view, timeline->tracks.tracks.items[track].name));
	pen_repeat(&rule, INK_FAINT, "─", pen_room(&rule));
	draw_chart(view, &tui->scene,
		   (struct area){area.top + rows + 2, area.rows - rows - 2, area.columns});
}

static void describe(struct view *view, UNUSED struct tui *tui, struct pen *pen)
{
	struct timeline *timeline = view->own;
	CLEANUP(buffer_deinit) struct buffer text = {0};
	const struct slice *slice = chosen_slice(timeline);
	if (timeline->has_anchor) {
		add_chosen_range(timeline, &text);
		buffer_add_string(&text, "; Enter applies it");
	} else if (slice) {
		// A cell shows the stack that had most of it, so this need not be one call.
		add_time(timeline, &text, bucket_at(&timeline->lanes, slice->start));
		buffer_add_string(&text, "..");
		add_time(timeline, &text,
			 bucket_at(&timeline->lanes, slice->start + slice->duration));
		buffer_add_string(&text, " mostly in");
	} else {
		add_time(timeline, &text, timeline->cursor);
	}
	pen_printf(pen, FILL_BAR, "%s ", buffer_string(&text));
}

// Without a range, it is that of the chosen frame.
static void apply_range(struct timeline *timeline, struct tui *tui, const char *option)
{
	const struct slice *slice = chosen_slice(timeline);
	if (!timeline->has_anchor && slice) {
		timeline->anchor = bucket_at(&timeline->lanes, slice->start);
		timeline->cursor = bucket_at(&timeline->lanes, slice->start + slice->duration) - 1;
		timeline->has_anchor = true;
	}
	CLEANUP(buffer_deinit) struct buffer range = {0};
	add_chosen_range(timeline, &range);
	timeline->has_anchor = false;
	tui->is_paused = tui->live; // The range would soon lie before the last seconds.
	tui_set_option(tui, option, buffer_string(&range));
}

static bool press(struct view *view, struct tui *tui, int key)
{
	struct timeline *timeline = view->own;
	int last = (int)timeline->lanes.bucket_count - 1;
	int step = key == PRESS_LEFT	? -1
		   : key == PRESS_RIGHT ? 1
		   : key == '<'		? -LONG_STEP
		   : key == '>'		? LONG_STEP
		   : key == PRESS_HOME	? -last
		   : key == PRESS_END	? last
					: 0;
	if (step) {
		timeline->cursor = MIN(MAX(timeline->cursor + step, 0), last);
	} else if (key == 'v' || (key == PRESS_ESCAPE && timeline->has_anchor)) {
		timeline->has_anchor = !timeline->has_anchor;
		timeline->anchor = timeline->cursor;
		tui->is_paused = tui->live;
	} else if (key == PRESS_ENTER || key == 'B') {
		apply_range(timeline, tui, key == 'B' ? "base_time_range" : "time_range");
	} else if (key == PRESS_BACKSPACE && time_ranges_are_set(&tui->at.options.report.times)) {
		tui_undo_option(tui);
	} else if (key == '[' || key == ']') {
		timeline->frames_up += key == '[' ? 1 : -1;
	} else if (key == 'p') {
		timeline->grouping = timeline->lanes.grouping % LANES_BY_PROGRAM + 1;
		tui_say(tui, "A lane for each %s", groupings[timeline->grouping]);
		view->is_arranged = false;
	} else if (scroll_press(&timeline->scroll, key, timeline->lanes.items.len)) {
		timeline->scroll.id = id_of(timeline, timeline->scroll.cursor);
		chart_lane(timeline, &tui->scene);
	} else {
		return false;
	}
	return true;
}

const struct view_type timeline_view = {
	"Timeline",
	"v range\tEnter apply\t<> jump\t[] frame\tp group\tB as base",
	sizeof(struct timeline),
	.build = build,
	.arrange = arrange,
	.clear = clear,
	.draw = draw,
	.describe = describe,
	.press = press,
};

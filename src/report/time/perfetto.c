#include "report/time/perfetto.h"

#include "analysis/time/flame_chart.h"
#include "codec/json_writer.h"

// Ids that we make up start here, beyond those of the kernel.
enum { BASE_PIDS = 1 << 23, MADE_UP_TIDS = 1 << 24, NANOS_PER_MICRO = 1000 };

struct trace {
	struct json_writer json;
	struct track_table tracks;
	struct node_table nodes;
	struct number_map named_pids, used_tids;
	int64_t pid, tid; // Of the track in hand.
};

static void trace_deinit(struct trace *trace)
{
	track_table_deinit(&trace->tracks);
	node_table_deinit(&trace->nodes);
	number_map_deinit(&trace->named_pids);
	number_map_deinit(&trace->used_tids);
}

static void open_event(struct trace *trace, const char *phase, struct span name)
{
	struct json_writer *json = &trace->json;
	json_write_line_break(json);
	json_write_open(json, '{');
	json_write_text(json_write_key(json, "name"), name);
	json_write_text(json_write_key(json, "ph"), span_of(phase));
	json_write_integer(json_write_key(json, "pid"), trace->pid);
	json_write_integer(json_write_key(json, "tid"), trace->tid);
}

static void write_name(struct trace *trace, const char *what, str_id name)
{
	struct json_writer *json = &trace->json;
	open_event(trace, "M", span_of(what));
	json_write_open(json_write_key(json, "args"), '{');
	json_write_text(json_write_key(json, "name"), profile_text(trace->tracks.view, name));
	json_write_close(json, '}');
	json_write_close(json, '}');
}

static void write_micros(struct json_writer *json, const char *key, int64_t nanos)
{
	json_write_real(json_write_key(json, key), (double)nanos / NANOS_PER_MICRO);
}

static void write_slice(struct trace *trace, const struct slice *slice)
{
	struct json_writer *json = &trace->json;
	open_event(trace, "X", node_table_name(&trace->nodes, slice->node));
	write_micros(json, "ts", slice->start);
	write_micros(json, "dur", slice->duration);
	if (slice->waiting) {
		json_write_open(json_write_key(json, "args"), '{');
		write_micros(json, "waiting_us", slice->waiting);
		json_write_close(json, '}');
	}
	json_write_close(json, '}');
}

static void write_track(struct trace *trace, uint32_t index)
{
	const struct track *track = &trace->tracks.tracks.items[index];
	trace->pid = (track->pid > 0 && track->pid < BASE_PIDS ? track->pid : 1) +
		     (track->is_base ? BASE_PIDS : 0);
	bool has_own_tid =
		!track->is_goroutine && track->id > 0 && track->id < MADE_UP_TIDS &&
		number_map_intern(&trace->used_tids, (uint64_t)track->id, index) == index;
	trace->tid = has_own_tid ? track->id : MADE_UP_TIDS + (int64_t)index;
	if (track->process &&
	    number_map_intern(&trace->named_pids, (uint64_t)trace->pid, index) == index)
		write_name(trace, "process_name", track->process);
	write_name(trace, "thread_name", track->name);
	CLEANUP(vec_deinit)
	slice_vec slices = flame_chart_build(
		&trace->tracks, &(struct flame_chart_request){&trace->nodes, index, ALL_TIME});
	vec_for_each (slice, &slices)
		write_slice(trace, slice);
}

struct error *perfetto_write(struct report *report, struct buffer *out)
{
	TRY(time_range_require_times(report->view, report->type->name));
	CLEANUP(trace_deinit) struct trace trace = {{.out = out}};
	struct node_detail detail = report_node_detail(report);
	node_table_init(&trace.nodes, report->view, &detail);
	track_table_init(&trace.tracks, report->view);

	json_write_open(&trace.json, '{');
	json_write_text(json_write_key(&trace.json, "displayTimeUnit"), SPAN("ms"));
	json_write_open(json_write_key(&trace.json, "traceEvents"), '[');
	for (uint32_t i = 0; i < trace.tracks.tracks.len; i++)
		write_track(&trace, i);
	json_write_close(&trace.json, ']');
	json_write_close(&trace.json, '}');
	buffer_add_char(out, '\n');
	return NULL;
}

// A "Profile" event, on the sampled thread, opens a stream. Its "ProfileChunk" events have the same
// pid and id, come from another thread and in any order, and bring new nodes of the call tree, and
// samples with the microseconds since the one before. Older traces have one "CpuProfile" event.
#include "format/json/chrome_trace.h"

#include "format/frame_tree.h"
#include "format/json/trace_events.h"
#include "format/json/v8.h"
#include "format/verbatim.h"
#include "model/interval_log.h"
#include "model/labels.h"
#include "unwind/unwind.h"

enum { NANOS_PER_MICRO = 1000 };
enum { WEIGHT_SAMPLES, WEIGHT_TIME };

// In place of a location, until the node is defined. The root has NO_INDEX.
#define UNDEFINED_NODE (NO_INDEX - 1)

struct tick {
	int64_t time; // Since its chunk began, until the chunks are put in order.
	uint32_t node, line;
};

struct chunk {
	int64_t written, length;
	size_t first_tick, tick_count;
};

struct stream {
	int64_t pid, tid, start; // The last two are 0 if the trace lacks the "Profile" event.
	frame_tree tree;
	struct number_map node_by_id;
	VEC(struct tick) ticks;
	VEC(struct chunk) chunks;
};

struct trace {
	struct builder builder;
	VEC(struct stream) streams;
	struct number_map stream_by_key;
	struct number_map process_names, thread_names;
	struct interval_log times;
};

static void stream_deinit(struct stream *stream)
{
	vec_deinit(&stream->tree);
	number_map_deinit(&stream->node_by_id);
	vec_deinit(&stream->ticks);
	vec_deinit(&stream->chunks);
}

static void trace_deinit(struct trace *trace)
{
	builder_deinit(&trace->builder);
	vec_for_each (stream, &trace->streams)
		stream_deinit(stream);
	vec_deinit(&trace->streams);
	number_map_deinit(&trace->stream_by_key);
	number_map_deinit(&trace->process_names);
	number_map_deinit(&trace->thread_names);
	interval_log_deinit(&trace->times);
}

static bool recognizes_trace(struct span input)
{
	return trace_events_open(input, &(struct trace_events){0});
}

static int64_t integer_in(const struct json *object, const char *key)
{
	int64_t number = 0;
	json_to_i64(json_member(object, key), &number);
	return number;
}

static int64_t clamp_time(int64_t nanos)
{
	return MAX(-2 * TIMES_MAX, MIN(nanos, 2 * TIMES_MAX));
}

static int64_t nanos_of(const struct json *micros)
{
	double number = 0;
	json_to_double(micros, &number);
	return (int64_t)MAX(-0x1p61, MIN(number * NANOS_PER_MICRO, 0x1p61));
}

static uint64_t thread_key(int64_t pid, int64_t tid)
{
	return hash_mix(hash_mix(0, (uint64_t)pid), (uint64_t)tid);
}

static struct stream *stream_of(struct trace *trace, const struct json *event)
{
	int64_t pid = integer_in(event, "pid");
	const struct json *id = json_member(event, "id");
	struct span text = json_text(id ? id : json_member(json_member(event, "id2"), "local"));
	uint64_t key =
		hash_mix(thread_key(pid, integer_in(event, "id")), hash_bytes(text.data, text.len));
	uint32_t index =
		number_map_intern(&trace->stream_by_key, key, (uint32_t)trace->streams.len);
	if (index == trace->streams.len)
		vec_push(&trace->streams, {.pid = pid});
	return &trace->streams.items[index];
}

// A node may be used before it is defined. A trace whose buffer ran over never defines some.
static struct error *find_node(struct stream *stream, const struct json *id, uint32_t *node_out)
{
	int64_t number;
	if (!json_to_i64(id, &number))
		return error_new("a node's id is not a whole number");
	*node_out = number_map_intern(&stream->node_by_id, (uint64_t)number,
				      (uint32_t)stream->tree.len);
	if (*node_out == stream->tree.len)
		vec_push(&stream->tree, {.parent = NO_INDEX, .location = UNDEFINED_NODE});
	return NULL;
}

static struct error *add_node(struct trace *trace, struct stream *stream, const struct json *node)
{
	uint32_t index = 0, other = 0;
	TRY(find_node(stream, json_member(node, "id"), &index));
	stream->tree.items[index].location = v8_location(&trace->builder, node, 0);
	const struct json *parent = json_member(node, "parent");
	if (json_kind_of(parent) != JSON_KIND_NONE) {
		TRY(find_node(stream, parent, &other));
		stream->tree.items[index].parent = other;
	}
	const struct json *children = json_member(node, "children");
	for (size_t i = 0; i < json_item_count(children); i++) {
		TRY(find_node(stream, json_item(children, i), &other));
		stream->tree.items[other].parent = index;
	}
	return NULL;
}

// `data` has the times and lines of the samples in `calls`.
static struct error *add_chunk(struct trace *trace, struct stream *stream, int64_t written,
			       const struct json *calls, const struct json *data)
{
	const struct json *nodes = json_member(calls, "nodes");
	for (size_t i = 0; i < json_item_count(nodes); i++)
		TRY(add_node(trace, stream, json_item(nodes, i)));
	const struct json *samples = json_member(calls, "samples");
	const struct json *deltas = json_member(data, "timeDeltas"),
			  *lines = json_member(data, "lines");
	struct chunk chunk = {written, 0, stream->ticks.len, json_item_count(samples)};
	if (json_item_count(deltas) < chunk.tick_count)
		return error_new("a sample has no time");
	for (size_t i = 0; i < chunk.tick_count; i++) {
		chunk.length = clamp_time(chunk.length + nanos_of(json_item(deltas, i)));
		int64_t line = 0;
		json_to_i64(json_item(lines, i), &line);
		struct tick tick = {chunk.length,
				    .line = line > 0 && line < NO_INDEX ? (uint32_t)line : 0};
		TRY(find_node(stream, json_item(samples, i), &tick.node));
		vec_push(&stream->ticks, tick);
	}
	vec_push(&stream->chunks, chunk);
	return NULL;
}

static void add_name(struct trace *trace, struct number_map *names, uint64_t key,
		     const struct json *arguments)
{
	struct span name = json_text(json_member(arguments, "name"));
	number_map_intern(names, key, profile_intern(trace->builder.profile, name));
}

static struct error *read_event(struct trace *trace, struct span text)
{
	CLEANUP(json_destroyp) struct json *event = NULL;
	TRY(json_parse(text, &event));
	struct span name = json_text(json_member(event, "name"));
	const struct json *arguments = json_member(event, "args");
	const struct json *data = json_member(arguments, "data");
	const struct json *calls = json_member(data, "cpuProfile");
	int64_t pid = integer_in(event, "pid"), tid = integer_in(event, "tid");
	if (span_is(name, "process_name")) {
		add_name(trace, &trace->process_names, (uint64_t)pid, arguments);
	} else if (span_is(name, "thread_name")) {
		add_name(trace, &trace->thread_names, thread_key(pid, tid), arguments);
	} else if (span_is(name, "Profile") && json_member(data, "startTime")) {
		struct stream *stream = stream_of(trace, event);
		stream->tid = tid;
		stream->start = nanos_of(json_member(data, "startTime"));
	} else if (span_is(name, "ProfileChunk") && calls) {
		int64_t written = nanos_of(json_member(event, "ts"));
		return add_chunk(trace, stream_of(trace, event), written, calls, data);
	} else if (span_is(name, "CpuProfile") && calls) {
		vec_push(&trace->streams, {pid, tid, nanos_of(json_member(calls, "startTime"))});
		return add_chunk(trace, &vec_last(&trace->streams), 0, calls, calls);
	}
	return NULL;
}

static size_t line_at(struct span input, const char *place)
{
	size_t number = 1;
	for (const char *c = input.data; c < place; c++)
		number += *c == '\n';
	return number;
}

static struct error *read_events(struct trace *trace, struct span input, struct diag *diag)
{
	struct trace_events events = {0};
	trace_events_open(input, &events);
	size_t count = 0;
	for (struct span event; trace_events_next(&events, &event);) {
		count++;
		if (span_contains(event, "Profile") || span_contains(event, "_name\""))
			TRY(error_wrap(read_event(trace, event), "event %zu", count));
	}
	if (events.ending == TRACE_DAMAGED)
		return error_new("line %zu: expected an event", line_at(input, events.rest.data));
	if (events.ending == TRACE_CUT_OFF)
		diag_warn(diag, "the trace is cut off after %zu events", count);
	if (events.ending == TRACE_HAS_SEQUEL)
		diag_warn(diag, "the text holds several profiles; using the first");
	return NULL;
}

static int compare_chunks(const void *left, const void *right, UNUSED void *context)
{
	const struct chunk *a = left, *b = right;
	return a->written != b->written ? COMPARE(a->written, b->written)
					: COMPARE(a->first_tick, b->first_tick);
}

static int compare_ticks(const void *left, const void *right, UNUSED void *context)
{
	const struct tick *a = left, *b = right;
	return a->time != b->time
		       ? COMPARE(a->time, b->time)
		       : COMPARE(number_pair(a->node, a->line), number_pair(b->node, b->line));
}

static void put_in_order(struct stream *stream)
{
	vec_sort(&stream->chunks, compare_chunks, NULL);
	int64_t time = stream->start;
	if (!stream->tid && !time && stream->chunks.len)
		time = clamp_time(stream->chunks.items[0].written - stream->chunks.items[0].length);
	vec_for_each (chunk, &stream->chunks) {
		for (size_t i = chunk->first_tick; i < chunk->first_tick + chunk->tick_count; i++)
			stream->ticks.items[i].time =
				clamp_time(time + stream->ticks.items[i].time);
		time = clamp_time(time + chunk->length);
	}
	vec_sort(&stream->ticks, compare_ticks, NULL); // V8 writes some samples out of order.
}

// By thread, and then by start. Those without samples come last.
static int compare_streams(const void *left, const void *right, UNUSED void *context)
{
	const struct stream *a = left, *b = right;
	if (!a->ticks.len || !b->ticks.len)
		return COMPARE(b->ticks.len, a->ticks.len);
	if (a->pid != b->pid || a->tid != b->tid)
		return a->pid != b->pid ? COMPARE(a->pid, b->pid) : COMPARE(a->tid, b->tid);
	return COMPARE(a->ticks.items[0].time, b->ticks.items[0].time);
}

static uint32_t label_set_of(struct trace *trace, const struct stream *stream)
{
	struct profile *profile = trace->builder.profile;
	const struct {
		const char *name_key, *id_key;
		str_id name;
		int64_t id;
	} owners[] = {
		{"process", "pid", number_map_get(&trace->process_names, (uint64_t)stream->pid),
		 stream->pid},
		{"thread", "tid",
		 number_map_get(&trace->thread_names, thread_key(stream->pid, stream->tid)),
		 stream->tid},
	};
	struct label labels[2 * ARRAY_LEN(owners)];
	size_t count = 0;
	for (size_t i = 0; i < ARRAY_LEN(owners); i++) {
		if (owners[i].name && owners[i].name != NO_INDEX)
			labels[count++] =
				(struct label){profile_intern(profile, span_of(owners[i].name_key)),
					       owners[i].name};
		if (owners[i].id)
			labels[count++] =
				(struct label){profile_intern(profile, span_of(owners[i].id_key)),
					       .number = owners[i].id};
	}
	return labels_intern(profile, labels, count);
}

// The samples that fell on one line of a node go to a node beside it.
static void spread_over_lines(struct trace *trace, struct stream *stream)
{
	CLEANUP(number_map_deinit) struct number_map known = {0};
	const struct profile *profile = trace->builder.profile;
	vec_for_each (tick, &stream->ticks) {
		struct frame_node node = stream->tree.items[tick->node];
		if (!tick->line || node.location >= UNDEFINED_NODE)
			continue;
		tick->node = number_map_intern(&known, number_pair(tick->node, tick->line),
					       (uint32_t)stream->tree.len);
		if (tick->node < stream->tree.len)
			continue;
		const struct location *location = &profile->locations.items[node.location];
		struct line line = {profile_lines(profile, location)->function, tick->line};
		node.location = builder_location(&trace->builder, *location, &line, 1);
		vec_push(&stream->tree, node);
	}
}

// A sample lasts until the next, and the last as long as the others on average.
static int64_t length_of(const struct stream *stream, size_t i)
{
	const struct tick *ticks = stream->ticks.items;
	if (i + 1 < stream->ticks.len)
		return ticks[i + 1].time - ticks[i].time;
	return i ? (ticks[i].time - ticks[0].time) / (int64_t)i : 0;
}

// Ticks before `counted_until` are left out. The trace begins at `zero`.
static struct error *add_stream(struct trace *trace, struct stream *stream, int64_t zero,
				int64_t counted_until)
{
	spread_over_lines(trace, stream);
	uint32_t label_set = label_set_of(trace, stream);
	vec_for_each (node, &stream->tree) {
		node->label_set = label_set;
		if (node->location == UNDEFINED_NODE)
			node->location = verbatim_location(
				&trace->builder,
				(struct verbatim_frame){SPAN(UNWIND_INCOMPLETE_FRAME), SPAN("")});
	}
	size_t first = 0;
	while (first < stream->ticks.len && stream->ticks.items[first].time < counted_until)
		first++;
	for (size_t i = first; i < stream->ticks.len; i++) {
		long double *weights = stream->tree.items[stream->ticks.items[i].node].weights;
		weights[WEIGHT_SAMPLES]++;
		weights[WEIGHT_TIME] += length_of(stream, i);
	}
	TRY(frame_tree_add_samples(&stream->tree, &trace->builder));
	struct profile *profile = trace->builder.profile;
	for (size_t i = first; i < stream->ticks.len && !profile->ignores_times; i++) {
		const struct tick *tick = &stream->ticks.items[i];
		int64_t length = length_of(stream, i);
		uint32_t sample = stream->tree.items[tick->node].sample;
		interval_log_add(&trace->times,
				 (struct interval){tick->time - zero, length, length, sample});
	}
	return NULL;
}

static int64_t end_of(const struct stream *stream)
{
	return vec_last(&stream->ticks).time + length_of(stream, stream->ticks.len - 1);
}

static struct error *add_streams(struct trace *trace)
{
	struct profile *profile = trace->builder.profile;
	int64_t from = INT64_MAX, until = INT64_MIN, resolution = 1;
	vec_for_each (stream, &trace->streams) {
		put_in_order(stream);
		if (!stream->ticks.len)
			continue;
		from = MIN(from, stream->ticks.items[0].time);
		until = MAX(until, end_of(stream));
		resolution = MAX(resolution, length_of(stream, stream->ticks.len - 1));
	}
	if (from > until)
		return error_new(
			"it has no JavaScript samples: record with the Performance panel or "
			"the category disabled-by-default-v8.cpu_profiler, or open it with Perfetto");
	if (until > from + TIMES_MAX / 2)
		return error_new("the times of its samples are impossible");
	profile->duration_nanos = until - from;
	if (!profile->ignores_times) {
		interval_log_init(&trace->times, profile, resolution);
		profile->axis.until = until - from + 1; // Even a last sample of no length takes 1.
	}

	// The inspector, the tracer and the page itself may all sample one thread at once.
	vec_sort(&trace->streams, compare_streams, NULL);
	int64_t counted_until = from;
	for (size_t i = 0; i < trace->streams.len && trace->streams.items[i].ticks.len; i++) {
		struct stream *stream = &trace->streams.items[i];
		if (!i || !stream->tid || stream->tid != stream[-1].tid ||
		    stream->pid != stream[-1].pid)
			counted_until = from;
		TRY(add_stream(trace, stream, from, counted_until));
		counted_until = MAX(counted_until, end_of(stream));
		stream_deinit(stream);
		*stream = (struct stream){stream->pid, stream->tid};
	}
	return NULL;
}

static struct error *read_trace(struct span input, struct profile *profile, struct diag *diag)
{
	CLEANUP(trace_deinit) struct trace trace = {{profile}};
	profile_add_sample_type(profile, "samples", "count");
	profile_add_sample_type(profile, "wall", "nanoseconds");
	TRY(read_events(&trace, input, diag));
	return add_streams(&trace);
}

const struct reader chrome_trace_reader = {"a Chrome trace", recognizes_trace, read_trace};

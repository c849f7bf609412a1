#include "ingest/connect.h"

#include "codec/base64.h"
#include "codec/json.h"
#include "codec/protobuf.h"
#include "collect/delta.h"
#include "collect/push_protocol.h"
#include "format/pprof/proto.h"

// Setting a label takes time in proportion to their number.
enum { MAX_SENT_LABELS = 256 };

// As a tree, a small value takes a hundred times its text.
enum { MAX_JSON_VALUES = 1 << 18 };

static struct error *add_label(store_labels *labels, struct span name, struct span value)
{
	if (name.len == 0)
		return error_new("a label has no name");
	store_labels_set(labels, name, value);
	return labels->len > MAX_SENT_LABELS
		       ? error_new("it has more than %d labels", MAX_SENT_LABELS)
		       : NULL;
}

static struct error *take_profile(struct push *push, const store_labels *sent, struct span bytes)
{
	CLEANUP(arrival_deinit) struct arrival arrival = {profile_create()};
	struct profile *profile = arrival.profile;
	TRY(push_read(push, &proto_reader, bytes, profile));
	if (profile->time_nanos == 0)
		profile->time_nanos = push->now;
	vec_append(&arrival.labels, sent->items, sent->len);
	// Pyroscope's rule: an agent that has subtracted the last heap profile says so.
	if (span_is(store_labels_get(sent, SPAN(PUSH_NAME_LABEL)), "memory") &&
	    !span_is(store_labels_get(sent, SPAN(PUSH_DELTA_LABEL)), "false"))
		delta_find_counters(profile, &arrival.counters);
	arrival.is_cumulative = arrival.counters.len;
	return push->take(push->context, &arrival);
}

static bool next_field(struct cursor *cur, unsigned number, struct span *bytes_out)
{
	for (struct field field; protobuf_next(cur, &field);)
		if (field.number == number) {
			*bytes_out = protobuf_bytes(cur, &field);
			return !cur->fault;
		}
	return false;
}

// A fault in the message becomes one of `outer`.
static struct span field_of(struct span message, unsigned number, struct cursor *outer)
{
	struct cursor cur = cursor_over(message);
	struct span last = SPAN("");
	while (next_field(&cur, number, &last))
		continue;
	if (cur.fault)
		cursor_fail(outer, cur.fault);
	return last;
}

static struct error *check_cursor(const struct cursor *cur)
{
	return cur->fault ? error_new("this is no PushRequest: %s", cur->fault) : NULL;
}

static struct error *read_series(struct push *push, struct span series)
{
	CLEANUP(vec_deinit) store_labels labels = {0};
	struct cursor cur = cursor_over(series);
	for (struct span pair; next_field(&cur, PUSH_SERIES_LABEL, &pair);) {
		struct span name = field_of(pair, PUSH_LABEL_NAME, &cur);
		TRY(check_cursor(&cur));
		TRY(add_label(&labels, name, field_of(pair, PUSH_LABEL_VALUE, &cur)));
	}
	TRY(check_cursor(&cur));
	cur = cursor_over(series);
	for (struct span sample; next_field(&cur, PUSH_SERIES_SAMPLE, &sample);) {
		struct span bytes = field_of(sample, PUSH_SAMPLE_PROFILE, &cur);
		TRY(check_cursor(&cur));
		TRY(bytes.len ? take_profile(push, &labels, bytes) : NULL);
	}
	return check_cursor(&cur);
}

static struct error *read_proto(struct push *push)
{
	struct cursor cur = cursor_over(push->body);
	size_t number = 0;
	for (struct span series; next_field(&cur, PUSH_REQUEST_SERIES, &series);)
		TRY(error_wrap(read_series(push, series), "series %zu", ++number));
	TRY(check_cursor(&cur));
	return number || !push->body.len ? NULL
					 : error_new("this is no PushRequest: it has no series");
}

static struct error *read_json_series(struct push *push, const struct json *series)
{
	const struct json *pairs = json_member(series, "labels"),
			  *samples = json_member(series, "samples");
	CLEANUP(vec_deinit) store_labels labels = {0};
	for (size_t i = 0; i < json_item_count(pairs); i++)
		TRY(add_label(&labels, json_text(json_member(json_item(pairs, i), "name")),
			      json_text(json_member(json_item(pairs, i), "value"))));
	if (json_kind_of(samples) != JSON_KIND_ARRAY)
		return error_new("expected a list named samples");
	for (size_t i = 0; i < json_item_count(samples); i++) {
		const struct json *text = json_member(json_item(samples, i), "rawProfile");
		text = text ? text : json_member(json_item(samples, i), "raw_profile");
		CLEANUP(buffer_deinit) struct buffer bytes = {0};
		if (json_kind_of(text) != JSON_KIND_TEXT || !base64_decode(json_text(text), &bytes))
			return error_new("expected a rawProfile in base64");
		TRY(take_profile(push, &labels, buffer_span(&bytes)));
	}
	return NULL;
}

static struct error *read_json(struct push *push)
{
	size_t value_count = 0;
	for (size_t i = 0; i < push->body.len; i++)
		value_count += push->body.data[i] == ',' || push->body.data[i] == '[' ||
			       push->body.data[i] == '{';
	if (value_count > MAX_JSON_VALUES) {
		push->is_too_large = true;
		return error_new("it has more than %d values; send protobuf, or fewer profiles",
				 MAX_JSON_VALUES);
	}
	CLEANUP(json_destroyp) struct json *request = NULL;
	TRY(json_parse(push->body, &request));
	const struct json *all = json_member(request, "series");
	if (json_kind_of(all) != JSON_KIND_ARRAY)
		return error_new("expected a list named series");
	for (size_t i = 0; i < json_item_count(all); i++)
		TRY(error_wrap(read_json_series(push, json_item(all, i)), "series %zu", i + 1));
	return NULL;
}

struct error *connect_read(struct push *push)
{
	CLEANUP(blob_deinit) struct blob holder = {0};
	TRY(push_decode_body(push, &holder));
	return push_has_type(push, CONNECT_JSON) ? read_json(push) : read_proto(push);
}

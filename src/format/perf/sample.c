#include "format/perf/sample.h"

#include "format/perf/tally.h"

enum { WORD = sizeof(uint64_t), BRANCH_COUNTERS = 1 << 19 };

static size_t size_of_fields(uint64_t present, uint64_t fields)
{
	return WORD * (size_t)__builtin_popcountll(present & fields);
}

static uint64_t word_at(struct span bytes, size_t offset)
{
	struct cursor cur = cursor_over(span_skip(bytes, offset));
	return cursor_u64(&cur);
}

// perf sees to it that the id has the same place for all events.
static uint32_t event_of_sample(const struct perf_file *file, struct span body)
{
	if (file->events.len < 2)
		return file->events.len ? 0 : NO_INDEX;
	uint64_t present = file->events.items[0].attr.sample_type;
	size_t offset =
		present & PERF_SAMPLE_IDENTIFIER
			? 0
			: size_of_fields(present, PERF_SAMPLE_IP | PERF_SAMPLE_TID |
							  PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR);
	return number_map_get(&file->event_by_id, word_at(body, offset));
}

uint64_t perf_record_time(const struct perf_file *file, const struct perf_record *record)
{
	if (!file->events.len)
		return 0;
	struct span body = record->body;
	bool is_sample = record->type == PERF_RECORD_SAMPLE;
	uint32_t event = NO_INDEX;
	if (is_sample)
		event = event_of_sample(file, body);
	else if (file->events.items[0].attr.sample_type & PERF_SAMPLE_IDENTIFIER)
		event = number_map_get(&file->event_by_id, word_at(body, body.len - WORD));
	const struct perf_event_attr *attr =
		&file->events.items[event == NO_INDEX ? 0 : event].attr;
	if (!(attr->sample_type & PERF_SAMPLE_TIME) || !(is_sample || attr->sample_id_all))
		return 0;

	uint64_t before = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID;
	uint64_t last = PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
			PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
	return word_at(body, is_sample ? size_of_fields(attr->sample_type, before)
				       : body.len - size_of_fields(attr->sample_type, last));
}

static struct span take_items(struct cursor *cur, uint64_t count, size_t size)
{
	return cursor_take(cur, MIN(count, UINT32_MAX) * size);
}

static void take_counters(struct cursor *cur, uint64_t format, struct perf_sample *sample)
{
	// PERF_FORMAT_LOST, which older headers lack.
	size_t ids = size_of_fields(format, PERF_FORMAT_ID | PERF_FORMAT_GROUP << 1);
	size_t times = size_of_fields(format, PERF_FORMAT_TOTAL_TIME_ENABLED |
						      PERF_FORMAT_TOTAL_TIME_RUNNING);
	uint64_t count = 1;
	if (format & PERF_FORMAT_GROUP) {
		count = cursor_u64(cur);
		cursor_take(cur, times);
		times = 0;
	}
	sample->counter_id_offset = WORD + times;
	sample->counter_size = WORD + times + ids;
	struct span counters = take_items(cur, count, sample->counter_size);
	if (format & PERF_FORMAT_ID)
		sample->counters = counters;
}

static void take_branches(struct cursor *cur, uint64_t kinds, struct perf_sample *sample)
{
	uint64_t count = cursor_u64(cur);
	cursor_take(cur, size_of_fields(kinds, PERF_SAMPLE_BRANCH_HW_INDEX));
	struct span branches = take_items(cur, count, sizeof(struct perf_branch_entry));
	take_items(cur, count, size_of_fields(kinds, BRANCH_COUNTERS));
	if (kinds & PERF_SAMPLE_BRANCH_CALL_STACK)
		sample->calls = branches;
}

static void take_user_state(struct cursor *cur, const struct perf_event_attr *attr,
			    struct perf_sample *sample)
{
	if (attr->sample_type & PERF_SAMPLE_REGS_USER && (sample->register_abi = cursor_u64(cur)))
		sample->registers =
			cursor_take(cur, size_of_fields(attr->sample_regs_user, UINT64_MAX));
	if (!(attr->sample_type & PERF_SAMPLE_STACK_USER))
		return;
	sample->stack = cursor_take(cur, cursor_u64(cur));
	if (sample->stack.len) // Only part of the room may be filled.
		sample->stack = span_head(sample->stack, cursor_u64(cur));
	sample->wants_unwinding = sample->registers.len > 0;
}

struct error *perf_sample_parse(const struct perf_file *file, const struct perf_record *record,
				struct perf_sample *sample_out)
{
	uint32_t event = event_of_sample(file, record->body);
	if (event == NO_INDEX)
		return error_new("corrupt: a sample belongs to no event");
	const struct perf_event_attr *attr = &file->events.items[event].attr;
	uint64_t present = attr->sample_type;
	struct perf_sample sample = {event, record->misc & PERF_RECORD_MISC_CPUMODE_MASK,
				     PERF_NO_ID, PERF_NO_ID};
	struct cursor cur = cursor_over(record->body);

	cursor_take(&cur, size_of_fields(present, PERF_SAMPLE_IDENTIFIER));
	sample.address = present & PERF_SAMPLE_IP ? cursor_u64(&cur) : 0;
	if (present & PERF_SAMPLE_TID) {
		sample.pid = (int32_t)cursor_u32(&cur);
		sample.tid = (int32_t)cursor_u32(&cur);
	}
	sample.time = present & PERF_SAMPLE_TIME ? cursor_u64(&cur) : 0;
	cursor_take(&cur, size_of_fields(present, PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
							  PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU));
	sample.period = attr->freq || !attr->sample_period ? 1 : attr->sample_period;
	if (present & PERF_SAMPLE_PERIOD)
		sample.period = cursor_u64(&cur);
	if (present & PERF_SAMPLE_READ)
		take_counters(&cur, attr->read_format, &sample);
	if (present & PERF_SAMPLE_CALLCHAIN)
		sample.chain = take_items(&cur, cursor_u64(&cur), WORD);
	if (present & PERF_SAMPLE_RAW)
		cursor_take(&cur, cursor_u32(&cur));
	if (present & PERF_SAMPLE_BRANCH_STACK)
		take_branches(&cur, attr->branch_sample_type, &sample);
	take_user_state(&cur, attr, &sample);
	*sample_out = sample;
	return cur.fault ? error_new("corrupt: a sample is shorter than its event says") : NULL;
}

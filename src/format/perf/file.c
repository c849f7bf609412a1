#include "format/perf/file.h"

#include "base/buffer.h"

enum { PIPE_HEADER_BYTES = 16, SECTION_BYTES = 16, FEATURE_BITS = 64 };
enum { BUILD_ID_BYTES = 20, MISC_HAS_BUILD_ID_SIZE = 1 << 15, UPDATE_OF_NAME = 2 };

enum feature {
	FEATURE_BUILD_IDS = 2,
	FEATURE_HOST = 3,
	FEATURE_KERNEL_RELEASE = 4,
	FEATURE_ARCHITECTURE = 6,
	FEATURE_EVENT_NAMES = 12,
	FEATURE_COUNTERS_ONLY = 19,
	FEATURE_FOLDER = 24,
};

void perf_file_deinit(struct perf_file *file)
{
	vec_deinit(&file->events);
	number_map_deinit(&file->event_by_id);
	number_map_deinit(&file->build_id_by_path);
}

bool perf_record_take(struct cursor *rest, struct perf_record *record_out)
{
	struct cursor cur = *rest;
	record_out->type = cursor_u32(&cur);
	record_out->misc = cursor_u16(&cur);
	size_t size = cursor_u16(&cur);
	if (!cur.fault && size < sizeof(struct perf_event_header))
		cursor_fail(rest, "a record is shorter than its header");
	record_out->body = cursor_take(&cur, size - sizeof(struct perf_event_header));
	if (!cur.fault)
		*rest = cur;
	return !cur.fault;
}

str_id perf_file_string(const struct perf_file *file, struct span bytes)
{
	return profile_intern(file->profile, span_head(bytes, span_find_char(bytes, '\0')));
}

str_id perf_file_build_id(const struct perf_file *file, struct span bytes)
{
	CLEANUP(buffer_deinit) struct buffer hex = {0};
	for (size_t i = 0; i < MIN(bytes.len, BUILD_ID_BYTES); i++)
		buffer_printf(&hex, "%02x", (uint8_t)bytes.data[i]);
	return profile_intern(file->profile, buffer_span(&hex));
}

// The name of an event whose description is missing, as it is from a file that was cut off.
static str_id guess_name(const struct perf_file *file, const struct perf_event_attr *attr)
{
	static const char *const names[][7] = {
		[PERF_TYPE_HARDWARE] = {"cycles", "instructions", "cache-references",
					"cache-misses", "branches", "branch-misses", "bus-cycles"},
		[PERF_TYPE_SOFTWARE] = {"cpu-clock", "task-clock", "page-faults",
					"context-switches", "cpu-migrations", "minor-faults",
					"major-faults"},
	};
	if (attr->type < ARRAY_LEN(names) && attr->config < ARRAY_LEN(names[0]))
		return profile_intern(file->profile, span_of(names[attr->type][attr->config]));
	AUTO_FREE char *name = memory_printf("event-%u-%#llx", attr->type, attr->config);
	return profile_intern(file->profile, span_of(name));
}

// Older and newer kernels have shorter and longer attributes than ours.
static void add_event(struct perf_file *file, struct span attr, struct span ids)
{
	struct perf_setup setup = {0};
	memcpy(&setup.attr, attr.data, MIN(attr.len, sizeof(setup.attr)));
	setup.name = guess_name(file, &setup.attr);
	for (struct cursor cur = cursor_over(ids); cursor_left(&cur) >= sizeof(uint64_t);)
		number_map_intern(&file->event_by_id, cursor_u64(&cur), (uint32_t)file->events.len);
	vec_push(&file->events, setup);
}

static void add_build_id(struct perf_file *file, const struct perf_record *record)
{
	struct cursor cur = cursor_over(record->body);
	cursor_u32(&cur); // The pid of the machine.
	struct span id = cursor_take(&cur, BUILD_ID_BYTES);
	size_t size = cursor_u32(&cur) & UINT8_MAX;
	unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	if (cur.fault || mode >= PERF_RECORD_MISC_GUEST_KERNEL)
		return;
	if (record->misc & MISC_HAS_BUILD_ID_SIZE)
		id = span_head(id, size);
	str_id path = perf_file_string(file, cursor_rest(&cur));
	// perf names the kernel by its image, if it found one.
	if (mode == PERF_RECORD_MISC_KERNEL &&
	    span_contains(profile_text(file->profile, path), "vmlinux"))
		path = profile_intern(file->profile, SPAN("[kernel.kallsyms]"));
	number_map_intern(&file->build_id_by_path, path, perf_file_build_id(file, id));
}

static str_id take_string(const struct perf_file *file, struct cursor *cur)
{
	return perf_file_string(file, cursor_take(cur, cursor_u32(cur)));
}

static void name_event(struct perf_file *file, uint32_t event, str_id name)
{
	if (event < file->events.len && name)
		file->events.items[event].name = name;
}

static void read_event_names(struct perf_file *file, struct cursor *cur)
{
	uint32_t count = cursor_u32(cur), attr_size = cursor_u32(cur);
	for (uint32_t i = 0; i < count && !cur->fault; i++) {
		cursor_take(cur, attr_size);
		uint64_t id_count = cursor_u32(cur);
		name_event(file, i, take_string(file, cur));
		cursor_take(cur, id_count * sizeof(uint64_t));
	}
}

static struct error *read_feature(struct perf_file *file, uint64_t feature, struct cursor cur)
{
	switch (feature) {
	case FEATURE_BUILD_IDS:
		for (struct perf_record record; perf_record_take(&cur, &record);)
			add_build_id(file, &record);
		return NULL;
	case FEATURE_HOST:
		file->host = take_string(file, &cur);
		return NULL;
	case FEATURE_KERNEL_RELEASE:
		file->kernel_release = take_string(file, &cur);
		return NULL;
	case FEATURE_ARCHITECTURE:
		file->architecture = take_string(file, &cur);
		return NULL;
	case FEATURE_EVENT_NAMES:
		read_event_names(file, &cur);
		return NULL;
	case FEATURE_COUNTERS_ONLY:
		return error_new("it comes from perf stat, and holds counters but no samples");
	case FEATURE_FOLDER:
		return error_new("its samples are in other files, as perf record --threads writes "
				 "them; read the output of perf script instead");
	default:
		return NULL;
	}
}

struct error *perf_file_learn(struct perf_file *file, const struct perf_record *record)
{
	struct cursor cur = cursor_over(record->body);
	uint64_t first = cursor_u64(&cur);
	if (record->type == PERF_USER_ATTR) {
		size_t size = first >> 32; // An attribute starts with its type and its size.
		if (size < PERF_ATTR_SIZE_VER0 || size > record->body.len)
			return error_new("corrupt: an event's description has an impossible size");
		add_event(file, span_head(record->body, size), span_skip(record->body, size));
	} else if (record->type == PERF_USER_BUILD_ID) {
		add_build_id(file, record);
	} else if (record->type == PERF_USER_FEATURE) {
		return read_feature(file, first, cur);
	} else if (record->type == PERF_USER_EVENT_UPDATE && first == UPDATE_OF_NAME) {
		uint32_t event = number_map_get(&file->event_by_id, cursor_u64(&cur));
		name_event(file, event, perf_file_string(file, cursor_rest(&cur)));
	}
	return NULL;
}

// Takes an offset and a size, and gives as much of that section as the input holds.
static struct span take_section(struct perf_file *file, struct cursor *cur, struct span input)
{
	uint64_t offset = cursor_u64(cur), size = cursor_u64(cur);
	struct span section = span_head(span_skip(input, offset), size);
	file->is_cut_off |= cur->fault || section.len < size;
	return section;
}

static struct error *read_events(struct perf_file *file, struct span input, struct span entries,
				 uint64_t entry_size)
{
	if (entry_size < PERF_ATTR_SIZE_VER0 + SECTION_BYTES)
		return error_new("corrupt: the events' descriptions have an impossible size");
	size_t id_bytes = 0;
	for (struct cursor cur = cursor_over(entries); cursor_left(&cur) >= entry_size;) {
		struct span attr = cursor_take(&cur, entry_size - SECTION_BYTES);
		struct span ids = take_section(file, &cur, input);
		if ((id_bytes += ids.len) > input.len)
			return error_new("corrupt: the events' ids overlap");
		add_event(file, attr, ids);
	}
	return NULL;
}

struct error *perf_file_open(struct perf_file *file, struct span input)
{
	struct cursor header = cursor_over(input);
	struct span magic = cursor_take(&header, sizeof(uint64_t));
	if (!span_is(magic, "PERFILE2"))
		return error_new("it comes from %s; read the output of perf script instead",
				 span_is(magic, "PERFFILE") ? "a perf older than 3.4"
							    : "a big-endian machine");
	if (cursor_u64(&header) == PIPE_HEADER_BYTES) {
		file->records = cursor_rest(&header);
		return NULL;
	}
	uint64_t entry_size = cursor_u64(&header);
	struct span entries = take_section(file, &header, input);
	file->records = take_section(file, &header, input);
	cursor_take(&header, SECTION_BYTES); // No longer used.
	uint64_t features = cursor_u64(&header);
	if (header.fault)
		return error_new("the header is truncated");
	TRY(read_events(file, input, entries, entry_size));

	struct span after =
		span_skip(input, (size_t)(file->records.data - input.data) + file->records.len);
	if (file->records.len == 0 && !(features >> FEATURE_FOLDER & 1)) {
		// perf writes the size and the features last, so one that was killed has neither.
		file->records = after;
		file->is_cut_off = true;
		return NULL;
	}
	struct cursor table = cursor_over(after);
	for (unsigned feature = 0; feature < FEATURE_BITS; feature++)
		if (features >> feature & 1)
			TRY(read_feature(file, feature,
					 cursor_over(take_section(file, &table, input))));
	return NULL;
}

#include "format/perf/perf_script.h"

#include "base/cpu.h"
#include "base/path.h"
#include "format/perf/script_lines.h"
#include "format/perf/tally.h"
#include "format/text/last_stack.h"
#include "format/text/lines.h"
#include "format/text/scan.h"
#include "format/text/skipped_lines.h"
#include "format/text/text_map.h"

enum { SURVEY_BYTES = 128 * 1024, LINES_AHEAD = 16, ADDRESS_PLACES = 16 };

enum layout {
	LAYOUT_NONE,
	LAYOUT_HEADED, // Each sample's first line can be told by its shape.
	LAYOUT_BARE,   // Fields were left out, so only blank lines part the samples.
	LAYOUT_FLAT,   // Fields were left out, and each line is a sample.
};

// A line that is likely to start a sample, as script_parse_heading() reads it.
struct opening {
	size_t line; // Its index in the piece.
	struct script_heading heading;
	bool is_heading;
};

struct piece {
	struct span text;
	text_field_vec lines;
	VEC(struct opening) openings;
};

struct script {
	struct span input;
	enum layout layout;
	struct perf_tally tally;
	struct skipped_lines skipped;
	struct text_map location_by_line, function_by_name, mapping_by_file;
	index_vec locations; // Room for those of a piece's lines.
	struct number_map event_by_name;
	bool has_chains, has_symbols, has_files; // So far. They show what a whole line looks like.

	// The sample being read.
	bool is_open;
	struct script_heading heading;
	index_vec stack;
};

static void script_deinit(struct script *script)
{
	perf_tally_deinit(&script->tally);
	text_map_deinit(&script->location_by_line);
	text_map_deinit(&script->function_by_name);
	text_map_deinit(&script->mapping_by_file);
	number_map_deinit(&script->event_by_name);
	vec_deinit(&script->locations);
	vec_deinit(&script->stack);
}

// The frame that stands in a heading when no call chains were recorded.
static bool parse_only_frame(const struct script_heading *heading, struct script_frame *frame_out)
{
	bool may_be_details =
		span_contains(heading->rest, "=") && !span_ends_with(heading->rest, ")");
	return !may_be_details && script_parse_frame(heading->rest, frame_out);
}

// As perf prints it: a tab, and a padded address.
static bool is_untouched_frame(struct span line)
{
	if (!span_strip_prefix(&line, "\t") || line.len <= ADDRESS_PLACES ||
	    line.data[ADDRESS_PLACES] != ' ')
		return false;
	struct span address = span_trim_left(span_head(line, ADDRESS_PLACES));
	return token_take_while(&address, char_is_hex).len && !address.len;
}

// The --show-*-events options print perf's other records in the shape of samples.
static bool is_bookkeeping(struct span line)
{
	return span_contains(line, "PERF_RECORD_");
}

// Padding inside a name or a symbol shows that something stands before it.
static bool has_padding(struct span text)
{
	return span_contains(text, "  ") || span_contains(text, "\t");
}

// A frame with its file, or a whole sample without a call chain.
static bool is_telltale(struct span line)
{
	struct script_heading heading;
	struct script_frame frame;
	if (!span_ends_with(line, ")"))
		return false;
	if (script_parse_heading(line, &heading) && heading.has_time)
		return !has_padding(heading.thread) && parse_only_frame(&heading, &frame);
	// The numbers before the address are fields then, and must not go as a prefix.
	if (!span_contains(line, "\t") && script_parse_flat_sample(line, &heading) &&
	    (heading.has_period || heading.tid != PERF_NO_ID))
		return !has_padding(heading.thread);
	// Before an address, a number of the prefix would pass for one.
	struct span after_address = span_skip(line, span_find_char(line, ' ') + 1);
	struct script_frame second;
	return script_parse_frame(line, &frame) && frame.file.len && !has_padding(line) &&
	       !(script_parse_frame(after_address, &second) && second.symbol.len);
}

static bool is_flat_sample(struct span line)
{
	struct script_heading heading;
	struct script_frame frame;
	return script_parse_flat_sample(line, &heading) && parse_only_frame(&heading, &frame) &&
	       (frame.symbol.len || frame.file.len);
}

static enum layout find_layout(struct span input)
{
	bool follows_heading = false;
	size_t lines = 0, frames = 0, flat_samples = 0;
	for (struct span rest = span_head(input, SURVEY_BYTES), line;
	     span_next_line(&rest, &line);) {
		struct script_heading heading;
		struct script_frame frame;
		if (is_bookkeeping(line))
			continue;
		bool is_frame = is_untouched_frame(line);
		if (!is_frame && script_parse_heading(line, &heading)) {
			bool has_prefix = has_padding(heading.thread);
			if (parse_only_frame(&heading, &frame) && frame.symbol.len &&
			    (heading.has_time || frame.file.len) && !has_prefix)
				return LAYOUT_HEADED;
			follows_heading = !has_prefix;
		} else if (follows_heading && script_parse_frame(line, &frame) &&
			   (is_frame || frame.file.len || frame.address > 0xfff)) {
			return LAYOUT_HEADED;
		} else {
			follows_heading = false;
		}
		lines += line.len && line.data[0] != '#';
		frames += is_frame;
		flat_samples += !is_frame && is_flat_sample(line);
	}
	if (flat_samples > frames && flat_samples * 3 >= lines)
		return LAYOUT_FLAT;
	return frames && frames * 3 >= lines ? LAYOUT_BARE : LAYOUT_NONE;
}

static bool recognizes_perf_script(struct span input)
{
	return find_layout(input) != LAYOUT_NONE;
}

static uint32_t find_mapping(struct script *script, struct span file)
{
	if (!file.len || span_is(file, "[unknown]") || span_is(file, "inlined"))
		return NO_INDEX;
	struct text_key key = text_map_key(file);
	uint32_t index = text_map_get(&script->mapping_by_file, key);
	if (index != NO_INDEX)
		return index;
	struct profile *profile = script->tally.builder.profile;
	// perf has named what can be named, and does not print where the file was loaded.
	struct mapping mapping = {.file = profile_intern(profile, file), .has_functions = true};
	return text_map_put(&script->mapping_by_file, key, profile_add_mapping(profile, mapping));
}

static struct line verbatim_line(struct builder *builder, struct span name)
{
	struct function function = {.name = profile_intern(builder->profile, name)};
	return (struct line){.function = builder_function(builder, function)};
}

static struct line native_line(struct script *script, struct span name)
{
	struct profile *profile = script->tally.builder.profile;
	struct text_key key = text_map_key(name);
	uint32_t function = text_map_get(&script->function_by_name, key);
	if (function == NO_INDEX) {
		str_id id = profile_intern(profile, name);
		function = profile_add_function(
			profile,
			(struct function){.name = id, .system_name = id, .is_printed = true});
		text_map_put(&script->function_by_name, key, function);
	}
	return (struct line){.function = function};
}

// A frame without a symbol goes by its file: "[libc.so.6]".
static struct line nameless_line(struct builder *builder, struct span file)
{
	file = file.len ? path_base(file) : SPAN("unknown");
	if (span_strip_prefix(&file, "["))
		span_strip_suffix(&file, "]");
	AUTO_FREE char *name = memory_printf("[%.*s]", SPAN_ARG(file));
	return verbatim_line(builder, span_of(name));
}

// Java's map agents join inlined calls with arrows, the outermost first.
static uint32_t add_jit_location(struct builder *builder, struct location location,
				 struct span name)
{
	CLEANUP(vec_deinit) VEC(struct line) lines = {0};
	bool is_java = span_contains(name, "::");
	for (size_t at = name.len; is_java && at-- > 1;) {
		if (at + 2 < name.len && span_starts_with(span_skip(name, at), "->")) {
			vec_push(&lines, verbatim_line(builder, span_skip(name, at + 2)));
			name.len = at;
		}
	}
	vec_push(&lines, verbatim_line(builder, name));
	return profile_add_location(builder->profile, location, lines.items, lines.len);
}

static uint32_t add_location(struct script *script, struct script_frame frame)
{
	struct builder *builder = &script->tally.builder;
	struct location location = {.address = frame.address};
	location.mapping = find_mapping(script, frame.file);
	script->has_symbols |= frame.symbol.len > 0;
	script->has_files |= frame.file.len > 0;
	bool is_named = frame.symbol.len && !span_is(frame.symbol, "[unknown]");
	if (is_named && span_ends_with(frame.file, ".map") && frame.symbol.data[0] != '_')
		return add_jit_location(builder, location, frame.symbol);
	struct line line =
		is_named ? native_line(script, frame.symbol) : nameless_line(builder, frame.file);
	return profile_add_location(builder->profile, location, &line, 1);
}

// `text` is what the frame was parsed from.
static uint32_t find_location(struct script *script, struct span text, struct script_frame frame)
{
	struct text_key key = text_map_key(text);
	uint32_t location = text_map_get(&script->location_by_line, key);
	return location != NO_INDEX
		       ? location
		       : text_map_put(&script->location_by_line, key, add_location(script, frame));
}

// Gives the latest frame its file and line.
static void add_source(struct script *script, struct span file, int64_t number)
{
	struct builder *builder = &script->tally.builder;
	struct profile *profile = builder->profile;
	struct location location = profile->locations.items[vec_last(&script->stack)];
	if (!number || location.line_count != 1)
		return;
	struct function function =
		profile->functions.items[profile_lines(profile, &location)->function];
	function.file = profile_intern(profile, file);
	struct line line = {builder_function(builder, function), number};
	vec_last(&script->stack) = builder_location(builder, location, &line, 1);
}

static uint32_t find_event(struct script *script, const struct script_heading *heading)
{
	struct perf_tally *tally = &script->tally;
	str_id name = profile_intern(tally->builder.profile, heading->event);
	uint32_t event =
		number_map_intern(&script->event_by_name, name, (uint32_t)tally->events.len);
	if (event == tally->events.len)
		vec_push(&tally->events, {.name = name, .has_period = heading->has_period});
	return event;
}

static void push_only_frame(struct script *script)
{
	struct script_frame frame;
	if (parse_only_frame(&script->heading, &frame))
		vec_push(&script->stack, find_location(script, script->heading.rest, frame));
}

static struct error *close_sample(struct script *script)
{
	if (!script->is_open)
		return NULL;
	script->is_open = false;
	if (script->stack.len == 0)
		push_only_frame(script);
	struct profile *profile = script->tally.builder.profile;
	const struct script_heading *heading = &script->heading;
	struct perf_origin origin = {
		.thread = profile_intern(profile, heading->thread),
		.pid = heading->pid,
		.tid = heading->tid,
		.event = find_event(script, heading),
	};
	return perf_tally_add(&script->tally, origin, &script->stack, heading->period,
			      heading->time);
}

// At the end of the text or of its code block, where perf would have printed a blank line.
static struct error *close_last_sample(struct script *script)
{
	struct perf_tally *tally = &script->tally;
	if (!script->is_open || !script->has_chains)
		return close_sample(script);
	TRY(sample_queue_flush(&tally->queue, &tally->builder));
	if (script->stack.len
		    ? last_stack_judge(tally->builder.profile, &script->stack) == LAST_STACK_CUT
		    : !script->heading.rest.len) {
		script->is_open = false;
		script->skipped.is_cut_off = true;
	}
	return close_sample(script);
}

static struct error *open_sample(struct script *script, const struct script_heading *heading)
{
	TRY(close_sample(script));
	skipped_lines_stack_goes_on(&script->skipped);
	script->is_open = true;
	script->heading = *heading;
	script->stack.len = 0;
	return NULL;
}

static bool lacks_fields(const struct script *script, const struct script_frame *frame)
{
	return (script->has_files && !frame->file.len) ||
	       (script->has_symbols && !frame->symbol.len);
}

// Whether the text ends in the midst of this line, to judge by the lines before it.
static bool is_cut_short(const struct script *script, struct span line)
{
	struct script_heading heading;
	struct script_frame frame;
	if (script_parse_heading(line, &heading) && !is_untouched_frame(line))
		return script->has_chains ||
		       (parse_only_frame(&heading, &frame) ? lacks_fields(script, &frame)
							   : script->has_symbols);
	if (script_parse_frame(line, &frame))
		return lacks_fields(script, &frame);
	if (!span_trim(line).len)
		return script->is_open && script->has_chains && line.data[0] == '\t';
	// The start of a heading, if it starts as the last one did.
	struct span thread = script->heading.thread;
	line = span_trim(line);
	return thread.len && span_equal(span_head(line, thread.len), span_head(thread, line.len));
}

static struct error *cut_off(struct script *script, struct span line)
{
	struct script_heading heading;
	bool is_in_chain =
		script->has_chains && !(script_parse_heading(line, &heading) && heading.has_time);
	script->skipped.is_cut_off = true;
	script->is_open &= !is_in_chain;
	return close_sample(script);
}

static struct error *read_frame(struct script *script, struct span line, struct script_frame frame)
{
	if (!script->is_open && script->layout == LAYOUT_BARE) {
		struct script_heading nothing;
		script_parse_heading(SPAN(""), &nothing);
		TRY(open_sample(script, &nothing));
	}
	if (!script->is_open) {
		skipped_lines_skip(&script->skipped, line);
		return NULL;
	}
	script->has_chains = true;
	skipped_lines_stack_goes_on(&script->skipped);
	vec_push(&script->stack, find_location(script, line, frame));
	return NULL;
}

static void read_other_line(struct script *script, struct span line)
{
	struct span file;
	int64_t number;
	if (script->is_open && script_parse_source(line, &file, &number)) {
		if (script->stack.len == 0)
			push_only_frame(script);
		if (script->stack.len)
			add_source(script, file, number);
	} else if (script->tally.events.len || script->is_open) {
		skipped_lines_doubt(&script->skipped, line);
	}
}

static struct error *read_flat_line(struct script *script, struct span line, bool is_open_end)
{
	struct script_heading heading;
	struct script_frame frame;
	bool is_sample =
		script_parse_flat_sample(line, &heading) && parse_only_frame(&heading, &frame);
	if (is_sample && !(is_open_end && lacks_fields(script, &frame)))
		return open_sample(script, &heading);
	if (is_open_end && (is_sample || char_is_space(line.data[0])))
		script->skipped.is_cut_off = true;
	else if (span_trim(line).len && line.data[0] != '#' && !is_bookkeeping(line))
		read_other_line(script, line);
	return NULL;
}

// The opening may be NULL.
static struct error *read_new_line(struct script *script, struct span line,
				   const struct opening *opening)
{
	bool is_open_end = line.data + line.len == script->input.data + script->input.len;
	if (script->layout == LAYOUT_FLAT)
		return read_flat_line(script, line, is_open_end);
	if (is_open_end && is_cut_short(script, line))
		return cut_off(script, line);
	struct span text = span_trim(line);
	if (!text.len)
		return close_sample(script);
	struct script_heading heading;
	struct script_frame frame;
	if (is_untouched_frame(line) && script_parse_frame(line, &frame))
		return read_frame(script, line, frame);
	if (line_is_fence(text))
		return close_last_sample(script);
	if (is_bookkeeping(line))
		return close_sample(script);
	if (opening)
		heading = opening->heading;
	bool is_heading = opening ? opening->is_heading : script_parse_heading(line, &heading);
	if (line.data[0] == '#' && !heading.has_time)
		return NULL;
	// "dd" and "cc1" are names as well as addresses.
	if (is_heading && (heading.has_time || !script->is_open || !heading.rest.len ||
			   (!script->has_chains && script->heading.rest.len)))
		return open_sample(script, &heading);
	if (script->layout == LAYOUT_BARE && !script->is_open)
		return open_sample(script, &heading);
	// So are "a" and "add" words.
	if (script_parse_frame(line, &frame) &&
	    (frame.file.len || !script->has_files || char_is_space(line.data[0])))
		return read_frame(script, line, frame);
	if (is_heading)
		return open_sample(script, &heading);
	read_other_line(script, line);
	return NULL;
}

static void piece_deinit(void *result)
{
	struct piece *piece = result;
	vec_deinit(&piece->lines);
	vec_deinit(&piece->openings);
}

// Says whether the sample may end with this line, as those without a call chain do.
static bool add_opening(struct piece *piece, struct span line, size_t index)
{
	vec_reserve(&piece->openings, 1);
	struct opening *opening = &piece->openings.items[piece->openings.len++];
	cpu_prefetch_to_write(opening, 4 * sizeof(*opening));
	opening->line = index;
	opening->is_heading = script_parse_heading(line, &opening->heading);
	return opening->is_heading && opening->heading.rest.len;
}

static void scan_piece(UNUSED const void *context, struct span text, void *result)
{
	struct piece *piece = result;
	piece->text = text;
	piece->lines.len = piece->openings.len = 0;
	text_map_split(text, '\n', &piece->lines);
	bool may_open = true;
	for (size_t i = 0; i < piece->lines.len; i++) {
		struct span line = text_field_text(text, piece->lines.items, i);
		if (line.len <= strlen("\r"))
			may_open = true;
		else if (may_open)
			may_open = add_opening(piece, line, i);
	}
}

// Gives each line its location, or NO_INDEX. One more NO_INDEX follows the last.
static const uint32_t *look_up_lines(struct script *script, const struct piece *piece)
{
	const struct text_field *lines = piece->lines.items;
	const struct text_map known = script->location_by_line;
	size_t count = piece->lines.len;
	vec_reserve(&script->locations, count + 1);
	uint32_t *locations = script->locations.items;
	for (size_t i = 0; i < count; i++) {
		prefetch_at(&lines[i], TEXT_FIELDS_AHEAD_BYTES);
		if (i + LINES_AHEAD < count)
			text_map_prefetch(&known, text_field_key(lines[i + LINES_AHEAD]));
		locations[i] = text_map_get(&known, text_field_key(lines[i]));
		if (LIKELY(locations[i] != NO_INDEX))
			continue;
		struct span line = text_field_text(piece->text, lines, i);
		prefetch(line.data);
		prefetch_at(line.data, line.len / 2);
		prefetch_at(line.data, line.len);
	}
	locations[count] = NO_INDEX;
	return locations;
}

// Takes the known frames from the front, if they go on with the open sample. Returns their number.
static size_t take_frames(struct script *script, const uint32_t *locations)
{
	size_t count = 0;
	if (!script->is_open || !script->has_chains || *locations == NO_INDEX)
		return 0;
	while (locations[count] != NO_INDEX)
		count++;
	skipped_lines_stack_goes_on(&script->skipped);
	vec_append(&script->stack, locations, count);
	return count;
}

// Nearly every line is a frame that has been seen before.
static struct error *read_piece(struct script *script, const struct piece *piece)
{
	const struct text_field *lines = piece->lines.items;
	const struct opening *openings = piece->openings.items;
	const uint32_t *locations = look_up_lines(script, piece);
	for (size_t i = 0, next = 0; (i += take_frames(script, locations + i)) < piece->lines.len;
	     i++) {
		// It may have been seen earlier in this piece.
		uint32_t location =
			text_map_get(&script->location_by_line, text_field_key(lines[i]));
		if (take_frames(script, (uint32_t[]){location, NO_INDEX}))
			continue;
		while (next < piece->openings.len && openings[next].line < i)
			prefetch_at(&openings[next++], 4 * sizeof(*openings));
		bool opens = next < piece->openings.len && openings[next].line == i;
		TRY(read_new_line(script, text_field_text(piece->text, lines, i),
				  opens ? &openings[next] : NULL));
	}
	return NULL;
}

static struct error *read_lines(struct script *script, struct blob input)
{
	static const struct scanner scanner = {sizeof(struct piece), scan_piece, piece_deinit};
	CLEANUP(scan_destroyp) struct scan *scan = scan_start(input, &scanner, NULL);
	for (const struct piece *piece; (piece = scan_next(scan));)
		TRY(read_piece(script, piece));
	return NULL;
}

static struct error *read_perf_script(struct blob input, struct profile *profile, struct diag *diag)
{
	CLEANUP(script_deinit)
	struct script script = {input.bytes, find_layout(input.bytes), perf_tally_start(profile)};
	sample_queue_expect_text(profile, input.bytes.len);
	TRY(read_lines(&script, input));
	TRY(close_last_sample(&script));
	if (!script.tally.origins.len && script.skipped.is_cut_off)
		return error_new("the text is cut off in its first stack");
	skipped_lines_report(&script.skipped, diag);
	return perf_tally_finish(&script.tally, diag);
}

const struct reader perf_script_reader = {
	.name = "perf script text",
	.recognizes = recognizes_perf_script,
	.read_blob = read_perf_script,
	.heading = {{" (/", " (["}, is_telltale},
};

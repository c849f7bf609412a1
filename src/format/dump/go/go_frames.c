#include "format/dump/go/go_frames.h"

// Where the arguments open, in a line that ends with them. They hold no parentheses themselves.
static size_t find_arguments(struct span line)
{
	return line.len && line.data[line.len - 1] == ')' ? span_find_last_char(line, '(')
							  : NOT_FOUND;
}

// Only the type arguments of a generic function can have blanks.
static bool is_name(struct span name)
{
	return name.len && span_find_char(name, ' ') >= span_find_char(name, '[') &&
	       name.data[0] != '[' && !char_is_space(name.data[name.len - 1]);
}

struct span go_frames_name(struct span line)
{
	size_t open = find_arguments(line);
	return open != NOT_FOUND && is_name(span_head(line, open)) ? span_head(line, open)
								   : SPAN("");
}

static struct span cut_before(struct span text, const char *mark)
{
	return span_head(text, span_find(text, span_of(mark)));
}

static bool parse_place(struct span line, struct span *file_out, int64_t *number_out)
{
	*number_out = 0;
	*file_out = SPAN("");
	if (span_starts_with(line, "pc=0x")) // A C function without debug information.
		return true;
	*file_out = cut_before(cut_before(cut_before(line, " +0x"), " fp=0x"), " pc=0x");
	if (!token_strip_line_number(file_out, number_out))
		return false;
	// A log line may end in a time or a port. A path with blanks has to look like one.
	bool has_blank = span_find_char(*file_out, ' ') != NOT_FOUND;
	return has_blank
		       ? file_out->data[0] == '/' || span_starts_with(span_skip(*file_out, 1), ":/")
		       : !char_is_digit(file_out->data[file_out->len - 1]);
}

bool go_frames_is_place(struct span line)
{
	return parse_place(line, &(struct span){0}, &(int64_t){0});
}

uint32_t go_frames_location(struct builder *builder, struct span name, struct span place)
{
	struct span file;
	int64_t number;
	return parse_place(place, &file, &number) ? builder_named_frame(builder, name, file, number)
						  : NO_INDEX;
}

void go_frames_deinit(struct go_frames *frames)
{
	vec_deinit(&frames->known);
	hash_index_deinit(&frames->index);
	arena_deinit(&frames->texts);
}

// Moves past the end of the line, if it has one.
static inline bool skip_line(struct span *rest)
{
	size_t end = span_find_char(*rest, '\n');
	*rest = span_skip(*rest, end + 1);
	return end != NOT_FOUND;
}

static inline bool strip_span(struct span *rest, struct span prefix)
{
	if (rest->len <= prefix.len || memcmp(rest->data, prefix.data, prefix.len) != 0)
		return false;
	*rest = (struct span){rest->data + prefix.len, rest->len - prefix.len};
	return true;
}

static inline bool take_expected(const struct go_frame *frame, struct span *text)
{
	struct span rest = *text;
	// "main.(" starts a method's name, but no known call ends so: its name would end in a dot.
	if (!strip_span(&rest, frame->call) || !skip_line(&rest) ||
	    !strip_span(&rest, frame->place))
		return false;
	if (rest.data[0] == '\n')
		rest = span_skip(rest, 1);
	else if (!char_is_space(rest.data[0]) || !skip_line(&rest))
		return false;
	*text = rest;
	return true;
}

static struct span without_pointers(struct span place)
{
	enum { SHORTEST_END = sizeof(" fp=0x1 sp=0x1 pc=0x1") - 1 };
	if (place.len <= SHORTEST_END ||
	    !memchr(place.data + place.len - SHORTEST_END, '=', SHORTEST_END))
		return place;
	return cut_before(place, " fp=0x");
}

static uint32_t take_any(struct go_frames *frames, struct span *text, struct builder *builder)
{
	struct span rest = *text, call, place;
	size_t open = span_next_line(&rest, &call) ? find_arguments(call) : NOT_FOUND;
	if (open == NOT_FOUND || !span_next_line(&rest, &place) || !rest.len)
		return NO_INDEX;
	call = span_head(call, open + 1);
	place = without_pointers(place);

	struct hash_probe probe =
		hash_index_probe(&frames->index, hash_bytes(place.data, place.len) + call.len);
	for (uint32_t i; hash_index_next(&frames->index, &probe, &i);) {
		const struct go_frame *known = &frames->known.items[i];
		if (span_equal(known->call, call) && span_equal(known->place, place)) {
			*text = rest;
			return i;
		}
	}
	struct span name = span_trim_left(span_head(call, open));
	uint32_t location = is_name(name) && !span_ends_with(name, ".")
				    ? go_frames_location(builder, name, span_trim(place))
				    : NO_INDEX;
	if (location == NO_INDEX)
		return NO_INDEX;
	uint32_t index = (uint32_t)frames->known.len;
	hash_index_insert(&frames->index, &probe, index);
	call = arena_copy(&frames->texts, call);
	place = arena_copy(&frames->texts, place);
	vec_push(&frames->known, {call, place, location, {NO_INDEX, NO_INDEX}});
	*text = rest;
	return index;
}

static uint32_t take_caller(struct go_frames *frames, uint32_t callee, struct span *text,
			    struct builder *builder)
{
	const uint32_t *guesses = frames->known.items[callee].callers;
	for (size_t i = 0; i < 2 && guesses[i] != NO_INDEX; i++)
		if (take_expected(&frames->known.items[guesses[i]], text))
			return guesses[i];
	uint32_t caller = take_any(frames, text, builder);
	if (caller != NO_INDEX) {
		uint32_t *callers = frames->known.items[callee].callers;
		callers[1] = callers[0];
		callers[0] = caller;
	}
	return caller;
}

void go_frames_take(struct go_frames *frames, struct lines *lines, struct builder *builder,
		    index_vec *stack)
{
	for (uint32_t frame = take_any(frames, &lines->rest, builder); frame != NO_INDEX;
	     frame = take_caller(frames, frame, &lines->rest, builder)) {
		vec_push(stack, frames->known.items[frame].location);
		lines->number += 2;
		// The processor does not look beyond the end of a page by itself.
		const char *ahead = span_skip(lines->rest, 2048).data;
		prefetch(ahead);
		prefetch(ahead - MIN(lines->rest.len, 64));
	}
}

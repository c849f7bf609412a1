#include "format/dump/go/go_scan.h"

#include "format/dump/go/go_frames.h"
#include "format/dump/go/go_heading.h"
#include "format/text/separators.h"

struct walk {
	struct splitter lines;
	struct span line; // The current one, without its line break.
	uint32_t line_count;
	struct hash128 hash;  // Of the goroutine so far,
	const char *unhashed; // but for the text from here on.
};

// A line that does not end is left to the reader.
static ALWAYS_INLINE bool next_line(struct walk *walk)
{
	if (!splitter_next(&walk->lines, &walk->line))
		return false;
	walk->line.len -= walk->line.len && walk->line.data[walk->line.len - 1] == '\r';
	walk->line_count++;
	return true;
}

static inline void add_to_key(struct walk *walk, struct span text)
{
	struct hash128 hash = hash_bytes_128(text.data, text.len);
	walk->hash.low = hash_mix(walk->hash.low, hash.low);
	walk->hash.high = hash_mix(walk->hash.high, hash.high);
}

// The rest of the current line after `kept` is no part of the key.
static inline void leave_out_after(struct walk *walk, struct span kept)
{
	add_to_key(walk,
		   (struct span){walk->unhashed, (size_t)(kept.data - walk->unhashed) + kept.len});
	walk->unhashed = walk->line.data + walk->line.len;
}

// Moves on to the first line after them.
static bool take_frames(struct walk *walk)
{
	for (size_t depth = 0; next_line(walk); depth++) {
		size_t open = go_frames_arguments(walk->line);
		if (open == NOT_FOUND)
			return depth > 0;
		leave_out_after(walk, span_head(walk->line, open));
		if (!next_line(walk))
			break;
		struct span place = go_frames_without_pointers(walk->line);
		if (place.len < walk->line.len)
			leave_out_after(walk, place);
	}
	return false;
}

static bool take_creator(struct walk *walk, struct span creator)
{
	leave_out_after(walk, go_heading_creator(span_trim_right(creator)));
	return next_line(walk) && span_starts_with(walk->line, "\t") &&
	       !lines_at_last(&(struct lines){walk->line}) && next_line(walk);
}

static bool take_record(struct walk *walk, struct go_record *record_out)
{
	const char *start = walk->line.data;
	struct go_heading heading;
	if (!go_heading_parse(walk->line, &heading))
		return false;
	walk->line_count = 1;
	walk->hash = (struct hash128){0};
	walk->unhashed = walk->line.data + walk->line.len;
	add_to_key(walk, heading.state);
	if (heading.labels.len)
		add_to_key(walk, heading.labels);
	if (!take_frames(walk))
		return false;

	struct span creator = walk->line;
	record_out->frames_end = creator.data;
	record_out->has_creator =
		span_strip_prefix(&creator, "created by ") && span_trim_right(creator).len;
	if ((record_out->has_creator && !take_creator(walk, creator)) || walk->line.len)
		return false;
	leave_out_after(walk, walk->line);
	record_out->key = (struct text_key){walk->hash.high, (uint32_t)walk->hash.low};
	record_out->text = (struct span){start, (size_t)(walk->lines.rest.data - start)};
	record_out->minutes = heading.minutes;
	record_out->line_count = walk->line_count;
	return true;
}

static void scan_piece(UNUSED const void *context, struct span text, void *result)
{
	struct go_piece *piece = result;
	piece->text = text;
	piece->records.len = 0;
	struct walk walk;
	splitter_init(&walk.lines, text, '\n');
	walk.line_count = 0;
	while (next_line(&walk)) {
		vec_reserve(&piece->records, 1);
		piece->records.len += take_record(&walk, &piece->records.items[piece->records.len]);
	}
}

static void piece_deinit(void *result)
{
	vec_deinit(&((struct go_piece *)result)->records);
}

const struct scanner go_scanner = {sizeof(struct go_piece), scan_piece, piece_deinit};

#include "format/dump/go/go_scan.h"

#include "format/dump/go/go_heading.h"
#include "format/text/hex_mask.h"

// Takes all up to the end of the next heading off `rest`, whose first line is passed over.
static bool next_heading(struct span *rest, const char **start_out, struct go_heading *heading_out)
{
	for (size_t at; (at = span_find(*rest, SPAN("\ngoroutine "))) != NOT_FOUND;) {
		struct span line = SPAN("");
		*rest = span_skip(*rest, at + 1);
		*start_out = rest->data;
		span_next_line(rest, &line);
		if (go_heading_parse(line, heading_out))
			return true;
	}
	return false;
}

// Takes the last line off the text, with the white space after it.
static struct span strip_last_line(struct span *text)
{
	struct span all = span_trim_right(*text);
	text->len = span_find_last_char(all, '\n') + 1;
	return span_skip(all, text->len);
}

static void mask_creator_number(char *body, size_t len)
{
	struct span rest = {body, len};
	strip_last_line(&rest);
	struct span line = strip_last_line(&rest);
	if (span_starts_with(line, "created by ")) {
		size_t name_end = go_heading_creator(line).len;
		memset(body + rest.len + name_end, '0', line.len - name_end);
	}
}

static struct text_key mix_key(struct text_key key, struct span text)
{
	struct text_key more = text_map_key(text);
	return (struct text_key){hash_mix(key.high, more.high),
				 (uint32_t)hash_mix(key.low, more.low)};
}

static struct text_key make_key(const struct go_heading *heading, char *masked_body, size_t len)
{
	mask_creator_number(masked_body, len);
	struct text_key key =
		mix_key(text_map_key((struct span){masked_body, len}), heading->state);
	return heading->labels.len ? mix_key(key, heading->labels) : key;
}

static void scan_piece(UNUSED const void *context, struct span text, void *result)
{
	enum { MOST_BYTES = 1 << 20 }; // Only a huge line makes a piece longer.
	struct go_piece *piece = result;
	piece->text = text;
	piece->records.len = 0;

	struct span rest = span_head(text, MOST_BYTES);
	rest.len = span_find_last_char(rest, '\n') + 1;
	AUTO_FREE char *masked = memory_array(rest.len, 1);
	hex_mask_copy(cpu_level(), rest, masked);

	struct go_heading heading, next;
	const char *start, *end;
	if (!next_heading(&rest, &start, &heading))
		return;
	for (const char *body = rest.data; next_heading(&rest, &end, &next); body = rest.data) {
		struct text_key key =
			make_key(&heading, masked + (body - text.data), (size_t)(end - body));
		vec_push(&piece->records, {key, {start, (size_t)(end - start)}, heading.minutes});
		cpu_prefetch_to_write(&vec_last(&piece->records), 4 * sizeof(struct go_record));
		start = end;
		heading = next;
	}
}

static void piece_deinit(void *result)
{
	vec_deinit(&((struct go_piece *)result)->records);
}

const struct scanner go_scanner = {sizeof(struct go_piece), scan_piece, piece_deinit};

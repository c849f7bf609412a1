#include "tui/sheet.h"

#include "base/utf8.h"

enum {
	MARGIN_ROWS = 2,
	MIN_COLUMNS_FOR_BAR = 70,
	COLUMNS_PER_BAR_CELL = 12,
	NOTE_GAP = 2,
	HANGING_CELLS = 2,
	MIN_NOTE_CELLS = 10
};

bool scroll_press(struct scroll *scroll, int key, size_t count)
{
	size_t last = count ? count - 1 : 0, page = (size_t)MAX(scroll->page - 1, 1);
	size_t step = key == PRESS_UP || key == PRESS_DOWN    ? 1
		      : key == PRESS_HOME || key == PRESS_END ? count
							      : page;
	size_t shift = step > 1 ? step : 0;
	if (key == PRESS_UP || key == PRESS_PAGE_UP || key == PRESS_HOME) {
		scroll->cursor -= MIN(step, scroll->cursor);
		scroll->top -= MIN(shift, scroll->top);
	} else if (key == PRESS_DOWN || key == PRESS_PAGE_DOWN || key == PRESS_END) {
		scroll->cursor = MIN(scroll->cursor + step, last);
		scroll->top += shift;
	} else {
		return false;
	}
	return true;
}

void scroll_fit(struct scroll *scroll, size_t count, int page)
{
	size_t rows = (size_t)MAX(page, 1), margin = MIN(MARGIN_ROWS, (rows - 1) / 2);
	size_t cursor = scroll->cursor = MIN(scroll->cursor, count ? count - 1 : 0);
	scroll->page = page;
	if (cursor + rows / 2 < scroll->top || cursor > scroll->top + rows + rows / 2)
		scroll->top = cursor - MIN(cursor, rows / 2);
	scroll->top = MIN(scroll->top, cursor - MIN(cursor, margin));
	if (cursor + margin >= scroll->top + rows)
		scroll->top = cursor + margin + 1 - rows;
	scroll->top = MIN(scroll->top, count - MIN(count, rows));
}

void scroll_write_place(const struct scroll *scroll, size_t count, struct pen *pen)
{
	AUTO_FREE char *place = memory_printf(" %zu/%zu ", scroll->cursor + 1, count);
	if (count > (size_t)scroll->page)
		pen_write_last(pen, INK_FAINT, span_of(place));
}

void sheet_clear(struct sheet *sheet)
{
	vec_deinit(&sheet->rows);
	arena_deinit(&sheet->texts);
	*sheet = (struct sheet){.scroll = sheet->scroll};
}

void sheet_add(struct sheet *sheet, struct row row)
{
	struct span *texts[] = {&row.numbers, &row.mark, &row.text, &row.note};
	for (size_t i = 0; i < ARRAY_LEN(texts); i++)
		if (texts[i]->len)
			*texts[i] = arena_copy(&sheet->texts, *texts[i]);
	vec_push(&sheet->rows, row);
}

void sheet_add_line(struct sheet *sheet, unsigned look, struct span text)
{
	sheet_add(sheet, (struct row){.text = text, .look = look, .node = NO_INDEX});
}

// Takes what fits off `rest`, and at least one character.
static struct span take_row(struct span *rest, int columns)
{
	size_t end = 0, last_blank = 0;
	int width = 0;
	for (struct span ahead = *rest; ahead.len; end = rest->len - ahead.len) {
		last_blank = utf8_next(&ahead) == ' ' ? end : last_blank;
		width += pen_measure((struct span){rest->data + end, rest->len - ahead.len - end});
		if (width > columns && end) {
			end = last_blank ? last_blank : end;
			break;
		}
	}
	struct span row = span_head(*rest, end);
	*rest = span_trim_left(span_skip(*rest, end));
	return row;
}

void sheet_add_wrapped(struct sheet *sheet, unsigned look, struct span text, int columns)
{
	for (struct span line; span_next_line(&text, &line);) {
		// The rest of an indented line hangs below it.
		int indent = (int)MIN(line.len - span_trim_left(line).len, (size_t)columns / 4);
		int hang = indent ? HANGING_CELLS : 0;
		line = span_trim_left(line);
		for (int more = 0; more == 0 || line.len; more = 1)
			sheet_add(sheet, (struct row){.indent = indent + more * hang,
						      .text = take_row(&line, columns - 1 - indent -
										      more * hang),
						      .look = look,
						      .node = NO_INDEX});
	}
}

void sheet_finish(struct sheet *sheet, size_t otherwise)
{
	struct scroll *scroll = &sheet->scroll;
	scroll->cursor = otherwise;
	for (size_t i = sheet->rows.len; scroll->id && i--;)
		if (sheet->rows.items[i].id == scroll->id)
			scroll->cursor = i;
	scroll->cursor = MIN(scroll->cursor, sheet->rows.len ? sheet->rows.len - 1 : 0);
}

struct row *sheet_row(const struct sheet *sheet)
{
	return sheet->scroll.cursor < sheet->rows.len ? &sheet->rows.items[sheet->scroll.cursor]
						      : NULL;
}

static void go_to_match(struct sheet *sheet, bool is_forward)
{
	size_t count = sheet->rows.len;
	for (size_t i = 1; i < count; i++) {
		size_t at = (sheet->scroll.cursor + (is_forward ? i : count - i)) % count;
		if (sheet->rows.items[at].is_match) {
			sheet->scroll.cursor = at;
			return;
		}
	}
}

bool sheet_press(struct sheet *sheet, int key)
{
	if (key == 'n' || key == 'N')
		go_to_match(sheet, key == 'n');
	else if (!scroll_press(&sheet->scroll, key, sheet->rows.len))
		return false;
	const struct row *row = sheet_row(sheet);
	if (row && !row->text.len && !row->numbers.len && (key == PRESS_UP || key == PRESS_DOWN))
		scroll_press(&sheet->scroll, key, sheet->rows.len);
	row = sheet_row(sheet);
	sheet->scroll.id = row ? row->id : 0;
	return true;
}

// `outdent` cells of each indent are left out.
static void draw_row(const struct row *row, struct pen pen, int outdent)
{
	pen_write(&pen, row->number_look, row->numbers);
	pen_repeat(&pen, INK_PLAIN, " ", 1);
	if (row->has_bar && pen.end >= MIN_COLUMNS_FOR_BAR) {
		unsigned ink = row->number_look % BOLD;
		pen_write_bar(&pen, ink ? ink : INK_RUNNING, row->bar,
			      pen.end / COLUMNS_PER_BAR_CELL);
		pen_repeat(&pen, INK_PLAIN, " ", 1);
	}
	pen_repeat(&pen, INK_FAINT, row->indent < outdent ? "‹" : " ", outdent > 0);
	pen_repeat(&pen, INK_PLAIN, " ", MIN(row->indent - outdent, pen_room(&pen) * 3 / 4));
	pen_write(&pen, INK_ACCENT, row->mark);
	(row->is_name ? pen_write_name : pen_write)(&pen, row->is_match ? FILL_MATCH : row->look,
						    row->text);
	if (row->note.len &&
	    pen_room(&pen) >= NOTE_GAP + MIN(pen_measure(row->note), MIN_NOTE_CELLS)) {
		pen_repeat(&pen, INK_PLAIN, " ", NOTE_GAP);
		(row->is_name ? pen_write_tail : pen_write)(&pen, INK_FAINT, row->note);
	}
	pen_fill(&pen, INK_PLAIN);
}

void sheet_draw(struct sheet *sheet, struct area area)
{
	int first = sheet->heading.len > 0;
	struct scroll *scroll = &sheet->scroll;
	scroll_fit(scroll, sheet->rows.len, area.rows - first);
	if (first) {
		struct pen pen = pen_for_row(area, 0);
		scroll_write_place(scroll, sheet->rows.len, &pen);
		pen_write(&pen, INK_FAINT, sheet->heading);
	}
	// Deep in a tree, all rows move left, in steps so that they seldom do.
	const struct row *chosen = sheet_row(sheet);
	int step = MAX(area.columns / 8, 1);
	int outdent = chosen ? MAX(chosen->indent / step - 1, 0) * step : 0;
	for (int i = first; i < area.rows; i++) {
		size_t at = scroll->top + (size_t)(i - first);
		struct pen pen = pen_for_row(area, i);
		pen.ground = at == scroll->cursor ? FILL_CURSOR : 0;
		if (at < sheet->rows.len)
			draw_row(&sheet->rows.items[at], pen, outdent);
	}
}

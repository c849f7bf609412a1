// tui/sheet.h: rows of text that scroll under a cursor. Most views are one.
#pragma once

#include "tui/scene.h"

// A place in a list of any kind. It outlasts the list's rows.
struct scroll {
	size_t cursor, top;
	int page;    // The rows that were last shown.
	uint64_t id; // Of the cursor's row, to find it among new ones. 0 until the cursor is moved.
};

// Returns false for a key that is no move.
bool scroll_press(struct scroll *scroll, int key, size_t count);

// Keeps the cursor among the rows, and on the screen.
void scroll_fit(struct scroll *scroll, size_t count, int page);

// Such as "12/340", if there are more rows than fit.
void scroll_write_place(const struct scroll *scroll, size_t count, struct pen *pen);

struct row {
	struct span numbers, mark, text, note;
	unsigned number_look, look;
	int indent;
	bool has_bar, is_match;
	bool is_name; // The text may be shortened as a function's name is.
	double bar;

	uint32_t node; // In the sheet's scene, or NO_INDEX.
	uint64_t id;   // It names the row whatever the numbers are.
	size_t item;   // The view's own.
};

// All zeros is empty.
struct sheet {
	struct scene *scene;
	struct span heading; // It stays above the rows.
	VEC(struct row) rows;
	struct arena texts;
	struct scroll scroll;
};

// Releases the rows, and keeps the scroll.
void sheet_clear(struct sheet *sheet);

// Copies the row's texts.
void sheet_add(struct sheet *sheet, struct row row);
void sheet_add_line(struct sheet *sheet, unsigned look, struct span text);

// Breaks each line of the text between words.
void sheet_add_wrapped(struct sheet *sheet, unsigned look, struct span text, int columns);

// Call this after the last row. The cursor goes back to its row, or else to this one.
void sheet_finish(struct sheet *sheet, size_t otherwise);

// The cursor's row, or NULL.
struct row *sheet_row(const struct sheet *sheet);

// Takes the moves, and n and N, which go to the next and the previous match.
bool sheet_press(struct sheet *sheet, int key);

void sheet_draw(struct sheet *sheet, struct area area);

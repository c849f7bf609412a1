// tui/pen.h: writes any bytes into a stretch of one row. What could steer the terminal, or what it
// cannot show, is spelled out, as in \x1b.
#pragma once

#include "base/buffer.h"
#include "tui/terminal.h"

struct pen {
	int row, column, end;
	unsigned ground; // If not 0, the colours of all that is written, as for a row with the
			 // cursor.
};

static inline struct pen pen_for_row(struct area area, int row)
{
	return (struct pen){area.top + row, 0, area.columns};
}

static inline int pen_room(const struct pen *pen)
{
	return MAX(pen->end - pen->column, 0);
}

// In cells.
int pen_measure(struct span text);

// What does not fit ends in an ellipsis.
void pen_write(struct pen *pen, unsigned look, struct span text);
PRINTF(3, 4) void pen_printf(struct pen *pen, unsigned look, const char *format, ...);

// What does not fit begins with one.
void pen_write_tail(struct pen *pen, unsigned look, struct span text);

// At the end of the stretch, which it shortens. It writes all or nothing.
void pen_write_last(struct pen *pen, unsigned look, struct span text);

// A function's name loses its import path, and then its package or class, before it is cut.
void pen_write_name(struct pen *pen, unsigned look, struct span name);

// A glyph of one cell, so many times or as many as fit.
void pen_repeat(struct pen *pen, unsigned look, const char *glyph, int count);

static inline void pen_fill(struct pen *pen, unsigned look)
{
	pen_repeat(pen, look, " ", pen_room(pen));
}

// A bar of so many cells, filled from 0 to 1.
void pen_write_bar(struct pen *pen, unsigned look, double share, int cells);

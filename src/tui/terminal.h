// tui/terminal.h: the full screen and its keys, on ncurses. Only one may be open.
#pragma once

#include "base/error.h"
#include "base/span.h"

enum { HUE_COUNT = 8, CHANGE_STEPS = 3 };

// What a piece of text is. An ink colours the letters, and a fill also what is behind them.
// Add any of the effects to one.
enum look {
	INK_PLAIN,
	INK_FAINT,
	INK_ACCENT,
	INK_WARNING,
	INK_ALARM,
	INK_GREW,
	INK_SHRANK,
	INK_RUNNING,
	INK_WAITING,
	FILL_BAR,
	FILL_PLAIN,
	FILL_FADED,
	FILL_MATCH,
	FILL_CURSOR,
	FILL_GREW,
	FILL_SHRANK = FILL_GREW + CHANGE_STEPS,
	FILL_OWN = FILL_SHRANK + CHANGE_STEPS,
	FILL_LIBRARY = FILL_OWN + HUE_COUNT,
	COLOURING_COUNT = FILL_LIBRARY + HUE_COUNT,

	BOLD = 1 << 8,
	UNDERLINED = 1 << 9,
	REVERSED = 1 << 10,
};

// Any other key is its character.
enum special_key {
	PRESS_NOTHING = -100,
	PRESS_REDRAW, // As when the size has changed.
	PRESS_HANGUP,
	PRESS_UP,
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
	PRESS_ENTER,
	PRESS_BACKSPACE,
	PRESS_ESCAPE,
	PRESS_BACK_TAB,
};

struct area {
	int top, rows, columns;
};

// Gives the error that terminal_open() would, and leaves the screen as it is.
struct error *terminal_check(void);

// The terminal is put back by terminal_close(), and also if a signal or a fault ends the program.
struct error *terminal_open(void);
void terminal_close(void);

bool terminal_has_colour(void);

// Starts an empty picture, which replaces the one on the screen at terminal_show().
struct area terminal_erase(void);
void terminal_show(void);

// The character must be printable in the locale. One without width joins the one before it.
void terminal_put(int row, int column, uint32_t character, unsigned look);

int terminal_read_key(int wait_milliseconds);

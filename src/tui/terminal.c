#include "tui/terminal.h"

#define NCURSES_WIDECHAR 1
#define NCURSES_NOMACROS
#include <curses.h>
#include <errno.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <termios.h>
#include <unistd.h>

#include "base/before_exit.h"
#include "base/memory.h"

enum { ESCAPE_MILLISECONDS = 25, FULL_PALETTE = 256, USUAL = -1, CONTROL_L = '\f', DELETE = 0x7f };

// The letters and their ground: among 256 colours, and among 8. Then what stands for colour.
struct colouring {
	short full[2], basic[2];
	attr_t plain;
};

#define INK(full, basic, plain)                                                                    \
	{                                                                                          \
		{full, USUAL}, {basic, USUAL}, plain                                               \
	}
#define FILL(full, basic, plain)                                                                   \
	{                                                                                          \
		{16, full}, {COLOR_BLACK, basic}, plain                                            \
	}
#define HUE(full) FILL(full, COLOR_YELLOW, A_NORMAL)
#define PALE(full) FILL(full, COLOR_WHITE, A_NORMAL)

// The inks can be read on black and on white. Orange and blue differ for every kind of colour
// vision.
static const struct colouring colourings[COLOURING_COUNT] = {
	[INK_PLAIN] = INK(USUAL, USUAL, A_NORMAL),
	[INK_FAINT] = INK(244, USUAL, A_NORMAL),
	[INK_ACCENT] = INK(37, COLOR_CYAN, A_NORMAL),
	[INK_WARNING] = INK(172, COLOR_YELLOW, A_NORMAL),
	[INK_ALARM] = INK(196, COLOR_RED, A_BOLD),
	[INK_GREW] = INK(208, COLOR_RED, A_NORMAL),
	[INK_SHRANK] = INK(33, COLOR_BLUE, A_NORMAL),
	[INK_RUNNING] = INK(208, COLOR_YELLOW, A_NORMAL),
	[INK_WAITING] = INK(67, COLOR_BLUE, A_NORMAL),
	[FILL_BAR] = {{252, 237}, {COLOR_WHITE, COLOR_BLUE}, A_NORMAL},
	[FILL_PLAIN] = PALE(252),
	[FILL_FADED] = {{249, 239}, {USUAL, USUAL}, A_NORMAL},
	[FILL_MATCH] = FILL(213, COLOR_MAGENTA, A_BOLD | A_UNDERLINE),
	[FILL_CURSOR] = {{231, 25}, {COLOR_BLACK, COLOR_CYAN}, A_REVERSE},
	[FILL_GREW] = FILL(223, COLOR_YELLOW, A_NORMAL),
	FILL(215, COLOR_YELLOW, A_NORMAL),
	FILL(208, COLOR_RED, A_NORMAL),
	[FILL_SHRANK] = FILL(153, COLOR_GREEN, A_NORMAL),
	FILL(117, COLOR_GREEN, A_NORMAL),
	FILL(75, COLOR_GREEN, A_NORMAL),
	[FILL_OWN] = HUE(216),
	HUE(222),
	HUE(215),
	HUE(186),
	HUE(210),
	HUE(221),
	HUE(180),
	HUE(150),
	[FILL_LIBRARY] = PALE(152),
	PALE(188),
	PALE(146),
	PALE(151),
	PALE(187),
	PALE(250),
	PALE(153),
	PALE(181),
};

static const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGABRT, SIGBUS, SIGSEGV,
			      SIGFPE, SIGILL, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};

// Signal handlers need it, and ncurses has one terminal anyway.
static struct {
	SCREEN *screen;
	FILE *keyboard;
	bool has_colour;
	struct termios mode;
	char *farewell; // What takes the screen back.
	struct sigaction before[ARRAY_LEN(endings)];
	int last_row, last_column; // Of the last character that has a width.
} terminal;

// It calls only what is safe in a signal handler, which endwin() is not.
static void put_back(void)
{
	UNUSED ssize_t written = write(STDOUT_FILENO, terminal.farewell, strlen(terminal.farewell));
	tcsetattr(STDOUT_FILENO, TCSANOW, &terminal.mode);
}

static void release_endings(void)
{
	before_exit_set(NULL);
	for (size_t i = 0; i < ARRAY_LEN(endings); i++)
		sigaction(endings[i], &terminal.before[i], NULL);
}

static void on_ending(int signal_number)
{
	put_back();
	release_endings();
	raise(signal_number);
}

static const char *capability(const char *name)
{
	const char *text = tigetstr(name);
	return text && !strstr(text, "$<") ? text : ""; // Only ncurses can send a delay.
}

static void catch_endings(void)
{
	// The first character cancels a sequence that was cut short.
	terminal.farewell = memory_printf("\030\033[m%s%s%s", capability("cnorm"),
					  capability("rmkx"), capability("rmcup"));
	before_exit_set(put_back);
	for (size_t i = 0; i < ARRAY_LEN(endings); i++)
		if (terminal.before[i].sa_handler != SIG_IGN)
			sigaction(endings[i], &(struct sigaction){.sa_handler = on_ending}, NULL);
}

static void choose_colours(void)
{
	terminal.has_colour = !span_of(getenv("NO_COLOR")).len && has_colors() &&
			      start_color() == OK && COLOR_PAIRS > COLOURING_COUNT &&
			      use_default_colors() == OK;
	for (short i = 1; terminal.has_colour && i < COLOURING_COUNT; i++) {
		// Beyond 256, a number is no longer a place in the palette.
		const short *pair =
			COLORS == FULL_PALETTE ? colourings[i].full : colourings[i].basic;
		init_pair(i, pair[0], pair[1]);
	}
}

struct error *terminal_check(void)
{
	if (!isatty(STDOUT_FILENO))
		return error_new(
			"-tui needs a terminal; for a pipe or a file, choose a report such as -top");
	struct span name = span_of(getenv("TERM"));
	if (!name.len || span_is(name, "dumb"))
		return error_new(
			"-tui needs a terminal that can move its cursor; set TERM, as in TERM=xterm-256color");
	return NULL;
}

static struct error *start_curses(void)
{
	// Over ssh, the client's locale and kind of terminal are often unknown to the server.
	if (!setlocale(LC_CTYPE, ""))
		setlocale(LC_CTYPE, "C.UTF-8");
	terminal.screen = newterm(NULL, stdout, terminal.keyboard);
	if (!terminal.screen)
		terminal.screen = newterm("xterm-256color", stdout, terminal.keyboard);
	if (terminal.screen)
		return NULL;
	fclose(terminal.keyboard);
	return error_new("-tui: the terminal %s is unknown; install the package ncurses-base",
			 getenv("TERM"));
}

struct error *terminal_open(void)
{
	TRY(terminal_check());
	// Standard input may have held the profile.
	terminal.keyboard =
		isatty(STDIN_FILENO) ? fdopen(dup(STDIN_FILENO), "r") : fopen("/dev/tty", "re");
	if (!terminal.keyboard)
		return error_errno(errno, "-tui: cannot read keys from /dev/tty");
	tcgetattr(STDOUT_FILENO, &terminal.mode);
	for (size_t i = 0; i < ARRAY_LEN(endings); i++)
		sigaction(endings[i], NULL, &terminal.before[i]);
	TRY(start_curses());
	catch_endings();
	cbreak();
	noecho();
	nonl();
	keypad(stdscr, true);
	set_escdelay(ESCAPE_MILLISECONDS);
	curs_set(0);
	choose_colours();
	return NULL;
}

void terminal_close(void)
{
	endwin();
	release_endings();
	delscreen(terminal.screen);
	fclose(terminal.keyboard);
	free(terminal.farewell);
}

bool terminal_has_colour(void)
{
	return terminal.has_colour;
}

struct area terminal_erase(void)
{
	erase();
	return (struct area){0, LINES, COLS};
}

void terminal_show(void)
{
	refresh();
}

static void join_to_last(uint32_t character)
{
	cchar_t cell;
	wchar_t text[CCHARW_MAX + 1] = {0};
	attr_t attributes;
	short pair;
	if (mvin_wch(terminal.last_row, terminal.last_column, &cell) != OK ||
	    getcchar(&cell, text, &attributes, &pair, NULL) != OK || wcslen(text) >= CCHARW_MAX)
		return;
	text[wcslen(text)] = (wchar_t)character;
	setcchar(&cell, text, attributes, pair, NULL);
	add_wch(&cell);
}

void terminal_put(int row, int column, uint32_t character, unsigned look)
{
	if (wcwidth((wchar_t)character) == 0) {
		join_to_last(character);
		return;
	}
	short colouring = (short)(look % BOLD);
	attr_t attributes = (look & BOLD ? A_BOLD : 0) | (look & UNDERLINED ? A_UNDERLINE : 0) |
			    (look & REVERSED ? A_REVERSE : 0);
	if (!terminal.has_colour)
		attributes |= colourings[colouring].plain;
	cchar_t cell;
	setcchar(&cell, (wchar_t[]){(wchar_t)character, 0}, attributes,
		 terminal.has_colour ? colouring : 0, NULL);
	mvadd_wch(row, column, &cell);
	terminal.last_row = row;
	terminal.last_column = column;
}

static int name_function_key(wint_t code)
{
	static const struct {
		wint_t code;
		int key;
	} keys[] = {
		{KEY_UP, PRESS_UP},
		{KEY_DOWN, PRESS_DOWN},
		{KEY_LEFT, PRESS_LEFT},
		{KEY_RIGHT, PRESS_RIGHT},
		{KEY_PPAGE, PRESS_PAGE_UP},
		{KEY_NPAGE, PRESS_PAGE_DOWN},
		{KEY_HOME, PRESS_HOME},
		{KEY_END, PRESS_END},
		{KEY_ENTER, PRESS_ENTER},
		{KEY_BTAB, PRESS_BACK_TAB},
		{KEY_BACKSPACE, PRESS_BACKSPACE},
	};
	for (size_t i = 0; i < ARRAY_LEN(keys); i++)
		if (keys[i].code == code)
			return keys[i].key;
	return PRESS_NOTHING;
}

int terminal_read_key(int wait_milliseconds)
{
	timeout(wait_milliseconds);
	wint_t code;
	int kind = get_wch(&code);
	if (kind == ERR) {
		struct pollfd line = {fileno(terminal.keyboard)};
		return poll(&line, 1, 0) > 0 ? PRESS_HANGUP : PRESS_NOTHING;
	}
	if (kind == KEY_CODE_YES)
		return code == KEY_RESIZE ? PRESS_REDRAW : name_function_key(code);
	switch (code) {
	case '\r':
	case '\n':
		return PRESS_ENTER;
	case '\b':
	case DELETE:
		return PRESS_BACKSPACE;
	case '\033':
		return PRESS_ESCAPE;
	case CONTROL_L:
		clearok(curscr, true);
		return PRESS_REDRAW;
	default:
		return (int)code;
	}
}

// The two panels that are only text: the keys, and what the profile says of itself.
#include "report/legend.h"
#include "tui/state.h"

enum { KEY_CELLS = 16 };

static const char *const keys[][2] = {
	{"", "Anywhere"},
	{"1-7, Tab", "Go to a view; Calls and Source take the chosen function"},
	{"/  n N", "Search; go to the next or the previous match"},
	{"m", "The function's menu: calls, source, focus, ignore, hide"},
	{"f", "Filters, sample types and labels"},
	{"s S", "The next or the previous sample type"},
	{"i", "Invert the flame graph and the call tree"},
	{"I", "Hide or show threads that are idle"},
	{"b", "Blame waits for a lock on its holder"},
	{":  u", "Set any option, as in :focus=parse; undo that or a filter"},
	{"Esc", "Undo the zoom, then the search, then the range of time"},
	{"!  q", "Warnings and where the profile is from; leave"},
	{"Space  w", "Live: pause; save what is shown"},
	{"", "In a view"},
	{"← ↑ → ↓  hjkl", "Move, fold and unfold; also PgUp, PgDn, Home, End"},
	{"Enter", "Zoom to the frame, or choose the row"},
	{"Backspace", "Zoom out by one frame, or go back"},
	{"", "In the timeline"},
	{"v  Enter  B", "Begin a range; apply it to all views, or as a diff's base"},
	{"< >  [ ]", "Jump in time; choose the caller or the callee"},
	{"p", "A lane for each thread, pool, process or program"},
};

static struct error *arrange_keys(struct view *view, UNUSED struct tui *tui)
{
	for (size_t i = 0; i < ARRAY_LEN(keys); i++) {
		struct span key = span_of(keys[i][0]);
		AUTO_FREE char *column =
			memory_printf("  %s%*s", key.data, KEY_CELLS - pen_measure(key), "");
		sheet_add(&view->sheet, (struct row){.numbers = key.len ? span_of(column) : key,
						     .text = span_of(keys[i][1]),
						     .number_look = INK_ACCENT | BOLD,
						     .look = key.len ? INK_PLAIN : BOLD,
						     .node = NO_INDEX});
	}
	return NULL;
}

void view_add_warnings(const struct scene *scene, struct buffer *out)
{
	const struct profile *view = scene->report.view;
	struct span given = profile_text(view, view->warnings);
	vec_for_each (comment, &view->comments) {
		struct span text = profile_text(view, *comment);
		// A recording that was just made has said it as well as stored it.
		if (span_strip_prefix(&text, "Warning: ") && span_find(given, text) == NOT_FOUND)
			buffer_printf(out, "%.*s\n", SPAN_ARG(text));
	}
	buffer_add(out, given);
}

static struct error *arrange_about(struct view *view, struct tui *tui)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	view_add_warnings(&tui->scene, &text);
	struct span rest = buffer_span(&text);
	for (struct span line; span_next_line(&rest, &line);) {
		sheet_add_wrapped(&view->sheet, INK_WARNING, line, tui->body.columns);
		sheet_add_line(&view->sheet, INK_PLAIN, SPAN(""));
	}
	text.len = 0;
	legend_add(&tui->scene.report, &text);
	rest = buffer_span(&text);
	for (struct span line; span_next_line(&rest, &line);)
		if (!span_starts_with(line, "Warning: "))
			sheet_add_wrapped(&view->sheet, INK_PLAIN, line, tui->body.columns);
	return NULL;
}

const struct view_type keys_view = {"Keys", "Esc back", .arrange = arrange_keys};
const struct view_type about_view = {"About", "Esc back", .arrange = arrange_about};

#include "tui/keys.h"

#include "driver/saved_copy.h"
#include "tui/question.h"

static int translate(int key)
{
	static const int same[][2] = {
		{'h', PRESS_LEFT},  {'j', PRESS_DOWN}, {'k', PRESS_UP},
		{'l', PRESS_RIGHT}, {'g', PRESS_HOME}, {'G', PRESS_END},
	};
	for (size_t i = 0; i < ARRAY_LEN(same); i++)
		if (same[i][0] == key)
			return same[i][1];
	return key;
}

static void go_to_tab(struct tui *tui, enum view_index index)
{
	struct subject subject;
	if ((index == VIEW_CALLS || index == VIEW_SOURCE) && tui_pick(tui, &subject))
		tui_push_subject(tui, subject);
	tui_show(tui, index);
}

static void toggle_panel(struct tui *tui, enum view_index index)
{
	tui_show(tui, tui->shown == index ? tui->tab : index);
}

static void choose_next_type(struct tui *tui, bool is_forward)
{
	const struct profile *profile = tui->at.profile;
	size_t count = profile->sample_types.len;
	if (count < 2) {
		tui_say(tui, "This profile has only one sample type");
		return;
	}
	AUTO_FREE char *next = memory_printf(
		"%zu", (tui->scene.report.measure.column + (is_forward ? 1 : count - 1)) % count);
	tui_set_option(tui, "sample_index", next);
}

static void toggle_flag(struct tui *tui, const char *name)
{
	AUTO_FREE char *value = tui_option(tui, name);
	tui_set_option(tui, name, span_is(span_of(value), "true") ? "false" : "true");
}

static void toggle_idle(struct tui *tui)
{
	// A live view may have idle threads later.
	bool has_label = strtab_find(tui->at.profile->strings, SPAN("idle")) != NO_INDEX;
	if (has_label || tui->live || tui_has_part(tui, "tagignore", SPAN("idle=true")))
		tui_toggle_part(tui, "tagignore", SPAN("idle=true"));
	else
		tui_say(tui, "No sample is labelled idle");
}

static void invert(struct tui *tui)
{
	zoom_invert(&tui->zoom);
	tui_show(tui, tui->shown == VIEW_TREE ? VIEW_TREE : VIEW_FLAME);
}

static void step_back(struct tui *tui)
{
	bool shows_zoom = tui->shown == VIEW_FLAME || tui->shown == VIEW_TREE;
	if (tui->shown != tui->tab)
		tui_show(tui, tui->tab);
	else if (shows_zoom && zoom_reset(&tui->zoom))
		tui_rearrange(tui);
	else if (tui->search.len)
		question_set_search(tui, SPAN(""));
	else if (*tui->at.options.report.times.time_range)
		tui_reset_option(tui, "time_range");
	else if (*tui->at.options.report.times.base_time_range)
		tui_reset_option(tui, "base_time_range");
}

static void toggle_pause(struct tui *tui)
{
	tui->is_paused = tui->live && !tui->is_paused;
	if (!tui->live || tui->is_paused || tui->has_ended)
		return;
	// A range was of the picture that now moves on.
	if (*tui->at.options.report.times.base_time_range)
		tui_reset_option(tui, "base_time_range");
	if (*tui->at.options.report.times.time_range)
		tui_reset_option(tui, "time_range");
}

static void save(struct tui *tui)
{
	CLEANUP(diag_deinit) struct diag said = {0};
	saved_copy_write(tui->at.profile, &said);
	struct span rest = buffer_span(&said.kept), last = {0};
	for (struct span line; span_next_line(&rest, &line);)
		last = line;
	vec_push(&tui->saved, arena_copy(&tui->texts, last).data);
	tui_say(tui, "%s", vec_last(&tui->saved));
}

static void press_anywhere(struct tui *tui, int key)
{
	switch (key) {
	case 'q':
		tui->is_done = true;
		break;
	case '\t':
	case PRESS_BACK_TAB:
		go_to_tab(tui, (tui->tab + (key == '\t' ? 1 : TAB_COUNT - 1)) % TAB_COUNT);
		break;
	case '/':
	case ':':
	case 'm':
		question_ask(tui, key == '/'   ? ASKS_SEARCH
				  : key == ':' ? ASKS_OPTION
					       : ASKS_ACTION);
		break;
	case 'f':
	case '?':
	case '!':
		toggle_panel(tui, key == 'f' ? VIEW_FILTERS : key == '?' ? VIEW_KEYS : VIEW_ABOUT);
		break;
	case 's':
	case 'S':
		choose_next_type(tui, key == 's');
		break;
	case 'i':
		invert(tui);
		break;
	case 'I':
		toggle_idle(tui);
		break;
	case 'b':
		toggle_flag(tui, "blame");
		break;
	case 'u':
		if (!tui_undo_option(tui))
			tui_say(tui, "No filter or option to undo");
		break;
	case ' ':
		toggle_pause(tui);
		break;
	case 'w':
		if (tui->live)
			save(tui);
		break;
	case PRESS_ESCAPE:
		step_back(tui);
		break;
	default:
		if (key >= '1' && key < '1' + TAB_COUNT)
			go_to_tab(tui, (enum view_index)(key - '1'));
	}
}

void keys_press(struct tui *tui, int key)
{
	tui->is_done = key == PRESS_HANGUP;
	if (key == PRESS_REDRAW || key == PRESS_HANGUP)
		return;
	tui->message.len = 0;
	if (tui->question != ASKS_NOTHING) {
		question_press(tui, key);
		return;
	}
	key = translate(key);
	struct view *view = tui_need_view(tui);
	if (!view->err && view->type->press && view->type->press(view, tui, key))
		return;
	if (view->err && key == PRESS_BACKSPACE && tui->shown == VIEW_SOURCE)
		tui_show(tui, tui->last_tab);
	else if (view->err && key == PRESS_BACKSPACE)
		tui_pop_subject(tui);
	else if (view->err || view->type->draw || !sheet_press(&view->sheet, key))
		press_anywhere(tui, key);
}

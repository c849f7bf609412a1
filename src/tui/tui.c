#include "tui/tui.h"

#include "model/labels.h"
#include "tui/frame.h"
#include "tui/keys.h"

// A resize, or a live profile, that comes just before a wait is seen after so long.
enum { WAIT_MILLISECONDS = 100 };

static enum view_index first_view(const struct tui *tui)
{
	struct span type = tui->scene.report.sample_type;
	if (labels_have_mark(tui->at.profile, MARK_TABLE))
		return VIEW_TABLE;
	return span_is(type, "goroutine") || span_is(type, "thread") || span_is(type, "threads")
		       ? VIEW_STACKS
		       : VIEW_FLAME;
}

// Returns whether the screen has changed.
static bool follow_recording(struct tui *tui)
{
	if (!tui->live || tui->has_ended || tui->is_paused)
		return false;
	bool has_ended = live_has_ended(tui->live);
	struct profile *profile = live_take(tui->live);
	if (profile)
		tui_replace_profile(tui, profile);
	tui->has_ended = has_ended;
	if (has_ended)
		tui_complain(tui, live_take_error(tui->live));
	return profile || has_ended;
}

static void interact(struct tui *tui)
{
	for (bool is_stale = true; !tui->is_done;) {
		// Keys that are waiting come before the picture, so one that is held down never
		// lags.
		int key = terminal_read_key(is_stale ? 0 : WAIT_MILLISECONDS);
		if (key != PRESS_NOTHING)
			keys_press(tui, key);
		else if (is_stale)
			frame_draw(tui);
		is_stale = follow_recording(tui) || key != PRESS_NOTHING;
	}
}

static struct error *load(struct tui *tui, const text_list *sources, struct diag *diag)
{
	const struct options *options = tui->session.options;
	if (live_is_wanted(sources, options)) {
		struct profile *first;
		TRY(live_start(sources->items[0], options, diag, &tui->live, &first));
		tui_replace_profile(tui, first);
	} else {
		TRY(session_load(&tui->session, sources, diag));
		tui->at.profile = tui->session.profile;
	}
	return tui_need_scene(tui);
}

// As part of the load, so that the first visit to each takes no time.
static void build_costly_views(struct tui *tui)
{
	error_destroy(tui_need_table(tui));
	view_build(&tui->views[VIEW_STACKS], tui);
}

struct error *tui_run(const text_list *sources, const struct options *options, struct diag *diag)
{
	TRY(terminal_check());
	CLEANUP(tui_deinit) struct tui tui;
	tui_init(&tui, options);
	TRY(load(&tui, sources, diag));
	tui_show(&tui, first_view(&tui));
	if (!tui.live)
		build_costly_views(&tui);
	TRY(terminal_open());
	frame_draw(&tui);
	interact(&tui);
	terminal_close();
	vec_for_each (note, &tui.saved)
		diag_note(diag, "%s", *note);
	return NULL;
}

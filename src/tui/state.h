// tui/state.h: all that is on the screen, and the ways to change it. What is derived from the
// profile is dropped at a change, and made again when it is next shown.
#pragma once

#include "analysis/function_table.h"
#include "driver/live.h"
#include "tui/subject.h"
#include "tui/views/views.h"
#include "tui/zoom.h"

// What the last row is asking for.
enum question { ASKS_NOTHING, ASKS_SEARCH, ASKS_OPTION, ASKS_ACTION };

struct tui {
	struct session session;
	struct viewpoint at;
	VEC(struct options) earlier; // To undo.
	struct arena texts;	     // Of the options and the subjects.
	struct live *live;	     // Or NULL.
	bool is_paused, has_ended;
	text_list saved; // Where profiles were saved, to be said again on leaving.

	struct scene scene;
	struct function_table table;
	bool has_scene, has_table;
	struct zoom zoom;
	struct buffer search;
	VEC(struct subject) subjects; // The last is the present one.

	struct view views[VIEW_COUNT];
	enum view_index shown, tab; // They differ while a panel is open.
	enum view_index last_tab;   // The one before that.
	bool has_read_warnings;	    // So they need no row of their own.
	struct area body;

	enum question question;
	struct buffer typed;
	struct subject chosen; // For ASKS_ACTION.
	struct buffer message; // It stays until the next key.
	bool is_message_an_error, is_done;
};

void tui_init(struct tui *tui, const struct options *options);
void tui_deinit(struct tui *tui);

// Takes a live view's next profile over.
void tui_replace_profile(struct tui *tui, struct profile *profile);

// Makes the shared scene, and the table of its functions.
struct error *tui_need_scene(struct tui *tui);
struct error *tui_need_table(struct tui *tui);

// Makes what the shown view lacks. Its `err` says if that failed.
struct view *tui_need_view(struct tui *tui);

// The views must be laid out anew, as after a change of the search, the size or the zoom.
void tui_rearrange(struct tui *tui);

void tui_show(struct tui *tui, enum view_index index);

PRINTF(2, 3) void tui_say(struct tui *tui, const char *format, ...);

// Takes the error over. NULL does nothing.
void tui_complain(struct tui *tui, struct error *err);

// A value that the profile does not allow changes nothing, and leaves a message.
void tui_set_option(struct tui *tui, const char *name, const char *value);
void tui_reset_option(struct tui *tui, const char *name);
bool tui_undo_option(struct tui *tui);

// The option's value as it would be typed. The caller frees the result.
char *tui_option(const struct tui *tui, const char *name);

// For an option that lists tests or keys: whether it has this one, and to add or remove it.
bool tui_has_part(const struct tui *tui, const char *name, struct span part);
void tui_toggle_part(struct tui *tui, const char *name, struct span part);

// Whether it narrows or reshapes what is shown, and is not at its default.
bool tui_is_option_set(const struct tui *tui, const struct option *option);

// The function under the cursor, if there is one.
bool tui_pick(struct tui *tui, struct subject *subject_out);

void tui_push_subject(struct tui *tui, struct subject subject);
bool tui_pop_subject(struct tui *tui);

// The present subject. Until one is chosen, it is the function with the largest flat value.
struct error *tui_need_subject(struct tui *tui, struct subject *subject_out);

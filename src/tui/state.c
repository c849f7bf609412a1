#include "tui/state.h"

void tui_init(struct tui *tui, const struct options *options)
{
	*tui = (struct tui){.at.options = *options};
	session_init(&tui->session, options);
	for (enum view_index i = 0; i < VIEW_COUNT; i++)
		view_init(&tui->views[i], i, &tui->scene);
}

static void drop_derived(struct tui *tui)
{
	for (size_t i = 0; i < VIEW_COUNT; i++)
		view_clear(&tui->views[i]);
	zoom_leave_scene(&tui->zoom);
	function_table_deinit(&tui->table);
	scene_deinit(&tui->scene);
	tui->has_scene = tui->has_table = false;
	tui->at.diag.kept.len = tui->at.diag.kinds.len = 0;
}

void tui_deinit(struct tui *tui)
{
	drop_derived(tui);
	for (size_t i = 0; i < VIEW_COUNT; i++)
		view_deinit(&tui->views[i]);
	zoom_deinit(&tui->zoom);
	live_destroy(tui->live);
	viewpoint_deinit(&tui->at);
	session_deinit(&tui->session);
	vec_deinit(&tui->earlier);
	vec_deinit(&tui->subjects);
	vec_deinit(&tui->saved);
	arena_deinit(&tui->texts);
	buffer_deinit(&tui->search);
	buffer_deinit(&tui->typed);
	buffer_deinit(&tui->message);
}

void tui_replace_profile(struct tui *tui, struct profile *profile)
{
	drop_derived(tui);
	lease_end(tui->at.loaded);
	tui->at.loaded = lease_create(profile, tui->session.loaded.destroy);
	tui->at.profile = profile;
}

struct error *tui_need_scene(struct tui *tui)
{
	static const struct report_type type = {"tui", .tells_sides_apart = true,
						.needs_no_stacks = true};
	if (!tui->has_scene) {
		scene_deinit(&tui->scene);
		TRY(scene_init(&tui->scene, &tui->session, &tui->at, &type, "",
			       GRANULARITY_DEFAULT));
		tui->has_scene = true;
	}
	scene_search(&tui->scene, buffer_string(&tui->search));
	return NULL;
}

struct error *tui_need_table(struct tui *tui)
{
	TRY(tui_need_scene(tui));
	if (tui->has_table)
		return NULL;
	const struct report *report = &tui->scene.report;
	struct function_table_request request = {report->whole, &tui->scene.nodes, report->measure,
						 tui->scene.is_diff,
						 report->settings.drop_negative};
	function_table_deinit(&tui->table);
	TRY(function_table_init(&tui->table, &request));
	tui->has_table = true;
	return NULL;
}

struct view *tui_need_view(struct tui *tui)
{
	struct view *view = &tui->views[tui->shown];
	CLEANUP(error_destroyp) struct error *err = tui_need_scene(tui);
	if (err && tui->shown != VIEW_KEYS) {
		error_destroy(view->err);
		view->err = TAKE(err);
	}
	view_prepare(view, tui);
	return view;
}

void tui_rearrange(struct tui *tui)
{
	for (size_t i = 0; i < VIEW_COUNT; i++)
		tui->views[i].is_arranged = false;
}

void tui_show(struct tui *tui, enum view_index index)
{
	tui->shown = index;
	tui->has_read_warnings |= index == VIEW_ABOUT;
	tui->last_tab = index < TAB_COUNT && index != tui->tab ? tui->tab : tui->last_tab;
	tui->tab = index < TAB_COUNT ? index : tui->tab;
	tui->views[index].is_arranged = false;
}

void tui_say(struct tui *tui, const char *format, ...)
{
	tui->message.len = 0;
	tui->is_message_an_error = false;
	va_list arguments;
	va_start(arguments, format);
	buffer_vprintf(&tui->message, format, arguments);
	va_end(arguments);
}

void tui_complain(struct tui *tui, struct error *err)
{
	if (!err)
		return;
	tui_say(tui, "%s", error_message(err));
	tui->is_message_an_error = true;
	error_destroy(err);
}

static struct error *change_option(struct tui *tui, const char *name, const char *value)
{
	const struct option *option = option_named(&options_table, span_of(name));
	if (!option && !*value && (option = option_with_choice(&options_table, span_of(name))))
		value = name;
	if (!option)
		return error_new("there is no option %s; stacktop -help=all lists them", name);
	if (!option->is_variable || strcmp(option->name, "normalize") == 0)
		return error_new("%s can be given only on the command line", name);
	struct options changed = tui->at.options;
	TRY(option_set(option, &changed, arena_copy(&tui->texts, span_of(value)).data));
	vec_push(&tui->earlier, tui->at.options);
	drop_derived(tui);
	tui->at.options = changed;
	struct error *err = tui_need_scene(tui);
	if (err)
		tui_undo_option(tui);
	return err;
}

void tui_set_option(struct tui *tui, const char *name, const char *value)
{
	tui_complain(tui, change_option(tui, name, value));
}

void tui_reset_option(struct tui *tui, const char *name)
{
	const struct option *option = option_named(&options_table, span_of(name));
	const struct options defaults = options_default();
	CLEANUP(buffer_deinit) struct buffer usual = {0};
	option_format(option, &defaults, &usual);
	tui_set_option(tui, name,
		       usual.len || !option->choices ? buffer_string(&usual)
						     : option->choices->name);
}

bool tui_undo_option(struct tui *tui)
{
	if (!tui->earlier.len)
		return false;
	drop_derived(tui);
	tui->at.options = tui->earlier.items[--tui->earlier.len];
	return true;
}

char *tui_option(const struct tui *tui, const char *name)
{
	struct buffer value = {0};
	option_format(option_named(&options_table, span_of(name)), &tui->at.options, &value);
	return buffer_take_string(&value);
}

static const char *joint_of(const char *name)
{
	struct span option = span_of(name);
	return span_is(option, "tagfocus")    ? " && "
	       : span_is(option, "tagignore") ? " || "
	       : span_is(option, "tagroot")   ? ","
					      : "|";
}

// Adds all the other parts to `others`, and says whether this one was among them.
static bool split_parts(const struct tui *tui, const char *name, struct span part,
			struct buffer *others)
{
	AUTO_FREE char *value = tui_option(tui, name);
	bool has_part = false;
	for (struct span rest = span_of(value), next; rest.len;) {
		if (!span_cut(rest, joint_of(name), &next, &rest))
			rest.len = 0;
		if (span_equal(next, part))
			has_part = true;
		else
			buffer_printf(others, "%s%.*s", others->len ? joint_of(name) : "",
				      SPAN_ARG(next));
	}
	return has_part;
}

bool tui_has_part(const struct tui *tui, const char *name, struct span part)
{
	CLEANUP(buffer_deinit) struct buffer others = {0};
	return split_parts(tui, name, part, &others);
}

void tui_toggle_part(struct tui *tui, const char *name, struct span part)
{
	CLEANUP(buffer_deinit) struct buffer value = {0};
	if (!split_parts(tui, name, part, &value))
		buffer_printf(&value, "%s%.*s", value.len ? joint_of(name) : "", SPAN_ARG(part));
	tui_set_option(tui, name, buffer_string(&value));
}

bool tui_is_option_set(const struct tui *tui, const struct option *option)
{
	if (!option->is_saved || span_is(span_of(option->name), "sample_index"))
		return false;
	const struct options defaults = options_default();
	CLEANUP(buffer_deinit) struct buffer usual = {0};
	option_format(option, &defaults, &usual);
	AUTO_FREE char *value = tui_option(tui, option->name);
	return !span_is(buffer_span(&usual), value);
}

bool tui_pick(struct tui *tui, struct subject *subject_out)
{
	struct view *view = tui_need_view(tui);
	uint32_t node = view_chosen_node(view);
	if (node != NO_INDEX)
		*subject_out = subject_of_node(&view->sheet.scene->nodes, node, &tui->texts);
	return node != NO_INDEX;
}

static void drop_subject_views(struct tui *tui)
{
	const enum view_index about_one[] = {VIEW_CALLS, VIEW_SOURCE};
	for (size_t i = 0; i < ARRAY_LEN(about_one); i++) {
		view_clear(&tui->views[about_one[i]]);
		tui->views[about_one[i]].sheet.scroll = (struct scroll){0};
	}
}

void tui_push_subject(struct tui *tui, struct subject subject)
{
	if (tui->subjects.len && vec_last(&tui->subjects).key == subject.key)
		return;
	vec_push(&tui->subjects, subject);
	drop_subject_views(tui);
}

bool tui_pop_subject(struct tui *tui)
{
	if (tui->subjects.len < 2)
		return false;
	tui->subjects.len--;
	drop_subject_views(tui);
	return true;
}

struct error *tui_need_subject(struct tui *tui, struct subject *subject_out)
{
	if (!tui->subjects.len) {
		TRY(tui_need_table(tui));
		const struct function_row *heaviest = tui->table.rows.items;
		if (!tui->table.rows.len)
			return error_new("No samples");
		vec_for_each (row, &tui->table.rows)
			heaviest =
				magnitude(row->flat) > magnitude(heaviest->flat) ? row : heaviest;
		vec_push(&tui->subjects,
			 subject_of_node(&tui->scene.nodes, heaviest->node, &tui->texts));
	}
	*subject_out = vec_last(&tui->subjects);
	return NULL;
}

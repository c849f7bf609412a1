#include "tui/question.h"

#include "base/utf8.h"

enum { CONTROL_U = 0x15 };

void question_ask(struct tui *tui, enum question question)
{
	tui->typed.len = 0;
	if (question == ASKS_ACTION && !tui_pick(tui, &tui->chosen))
		tui_say(tui, "Move to a function first");
	else
		tui->question = question;
}

void question_set_search(struct tui *tui, struct span text)
{
	tui->search.len = 0;
	buffer_add(&tui->search, text);
	tui_rearrange(tui);
}

static void act_on_function(struct tui *tui, int key)
{
	const struct subject *chosen = &tui->chosen;
	if (key == 'c' || key == 's') {
		tui_push_subject(tui, *chosen);
		tui_show(tui, key == 'c' ? VIEW_CALLS : VIEW_SOURCE);
	} else if (key == 'f' || key == 'r') {
		tui_set_option(tui, key == 'f' ? "focus" : "show_from", chosen->pattern);
	} else if (key == 'i' || key == 'h') {
		const char *name = key == 'i' ? "ignore" : "hide";
		AUTO_FREE char *old = tui_option(tui, name);
		AUTO_FREE char *value =
			memory_printf("%s%s%s", old, *old ? "|" : "", chosen->pattern);
		tui_set_option(tui, name, value);
	} else if (key == '/') {
		question_set_search(tui, chosen->function.len ? chosen->function
							      : span_of(chosen->pattern));
		zoom_reset(&tui->zoom);
		tui_show(tui, VIEW_FLAME);
	}
}

// Goes on as far as all names agree. After a whole name comes the present value, to be edited.
static void complete_option(struct tui *tui)
{
	struct span common = {0};
	const struct option *only = NULL;
	vec_for_each (option, &options_table) {
		struct span name = span_of(option->name);
		if (!option->is_variable || !span_starts_with(name, buffer_string(&tui->typed)))
			continue;
		only = common.data ? NULL : option;
		common = common.data ? span_common_start(common, name) : name;
	}
	buffer_add(&tui->typed, span_skip(common, tui->typed.len));
	AUTO_FREE char *value = only ? tui_option(tui, only->name) : NULL;
	if (value)
		buffer_printf(&tui->typed, "=%s", value);
}

static void set_typed_option(struct tui *tui)
{
	struct span typed = span_trim(buffer_span(&tui->typed)), name, value;
	span_strip_prefix(&typed, "-");
	if (!span_cut(typed, "=", &name, &value))
		value = SPAN("");
	AUTO_FREE char *name_text = span_to_string(span_trim(name));
	AUTO_FREE char *value_text = span_to_string(span_trim(value));
	if (typed.len)
		tui_set_option(tui, name_text, value_text);
}

static void edit(struct buffer *typed, int key)
{
	if (key == CONTROL_U)
		typed->len = 0;
	else if (key >= ' ')
		utf8_add_character(typed, (uint32_t)key);
	// The bytes that go on with a character are 10xxxxxx.
	while (key == PRESS_BACKSPACE && typed->len && (typed->data[--typed->len] & 0xc0) == 0x80)
		;
}

void question_press(struct tui *tui, int key)
{
	enum question question = tui->question;
	bool is_given_up = key == PRESS_ESCAPE || (key == PRESS_BACKSPACE && !tui->typed.len);
	if (question == ASKS_ACTION || key == PRESS_ENTER || is_given_up)
		tui->question = ASKS_NOTHING;
	edit(&tui->typed, key);
	if (question == ASKS_ACTION)
		act_on_function(tui, key);
	else if (question == ASKS_SEARCH)
		question_set_search(tui, is_given_up ? SPAN("") : buffer_span(&tui->typed));
	else if (key == '\t')
		complete_option(tui);
	else if (key == PRESS_ENTER)
		set_typed_option(tui);
}

#include "shell/editor.h"

#include <histedit.h>
#include <locale.h>
#include <strings.h>
#include <unistd.h>

#include "base/utf8.h"
#include "shell/complete.h"
#include "shell/history.h"

enum { MAX_LISTED = 100, LIST_WIDTH = 80 };

struct editor {
	EditLine *line;
	History *history;
	bool saves_history;
	const char *prompt;
	const struct profile *profile;
	struct diag *diag;
};

static struct editor *editor_of(EditLine *line)
{
	void *editor = NULL;
	el_get(line, EL_CLIENTDATA, &editor);
	return editor;
}

static const char *give_prompt(EditLine *line)
{
	return editor_of(line)->prompt;
}

// In as many columns as fit.
static void list_names(const struct completions *found, struct diag *diag)
{
	size_t count = MIN(found->names.len, MAX_LISTED), width = 0;
	for (size_t i = 0; i < count; i++)
		width = MAX(width, found->names.items[i].len);
	size_t columns = MAX(LIST_WIDTH / (width + 2), 1);

	CLEANUP(buffer_deinit) struct buffer text = {0};
	for (size_t i = 0; i < count; i++) {
		buffer_add_string(&text, i % columns ? "  " : "\n");
		utf8_add_left_aligned(&text, found->names.items[i], columns > 1 ? width : 0);
	}
	if (count < found->names.len)
		buffer_printf(&text, "\n... and %zu more", found->names.len - count);
	diag_note(diag, "%s", buffer_string(&text));
}

static unsigned char complete(EditLine *line, UNUSED int key)
{
	struct editor *editor = editor_of(line);
	const LineInfo *info = el_line(line);
	struct span typed = {info->buffer, (size_t)(info->cursor - info->buffer)};
	CLEANUP(completions_deinit)
	struct completions found = completions_find(editor->profile, typed);

	if (found.replacement.len && utf8_is_valid(buffer_span(&found.replacement))) {
		el_deletestr(line, (int)utf8_count(span_skip(typed, typed.len - found.word_len)));
		el_insertstr(line, buffer_string(&found.replacement));
		return CC_REFRESH;
	}
	if (found.names.len < 2)
		return CC_ERROR;
	list_names(&found, editor->diag);
	return CC_REDISPLAY;
}

static bool is_capable_terminal(void)
{
	const char *name = getenv("TERM");
	return isatty(STDIN_FILENO) && isatty(STDERR_FILENO) && name && *name &&
	       strcasecmp(name, "dumb") != 0;
}

static void load_history(struct editor *editor)
{
	HistEvent event;
	history(editor->history, &event, H_SETSIZE, HISTORY_LINES);
	history(editor->history, &event, H_SETUNIQUE, 1);
	CLEANUP(string_vec_deinit) string_vec lines = history_read();
	vec_for_each (line, &lines)
		history(editor->history, &event, H_ENTER, *line);
	el_set(editor->line, EL_HIST, history, editor->history);
}

static void bind_keys(EditLine *line)
{
	// Those that people know from readline, and that libedit leaves unbound or binds otherwise.
	static const char *const bindings[][2] = {
		{"^I", "complete"},
		{"^R", "em-inc-search-prev"},
		{"^W", "ed-delete-prev-word"},
		{"\\e[3~", "ed-delete-next-char"},
		{"\\e[1;5C", "em-next-word"},
		{"\\e[1;5D", "ed-prev-word"},
	};
	el_set(line, EL_EDITOR, "emacs");
	// The narrow form of this call leaks copies of both texts.
	el_wset(line, EL_ADDFN, L"complete", L"Complete a command or a name", complete);
	for (size_t i = 0; i < ARRAY_LEN(bindings); i++)
		el_set(line, EL_BIND, bindings[i][0], bindings[i][1], NULL);
	el_source(line, NULL); // The user's ~/.editrc has the last word.
}

struct editor *editor_create(const char *prompt, const struct profile *profile, struct diag *diag)
{
	if (!is_capable_terminal())
		return NULL;
	setlocale(LC_CTYPE, "C.UTF-8"); // Names are UTF-8, whatever the user's locale says.
	struct editor *editor = NEW(struct editor);
	*editor = (struct editor){.line = el_init("stacktop", stdin, stderr, stderr),
				  .history = history_init(),
				  .saves_history = true,
				  .prompt = prompt,
				  .profile = profile,
				  .diag = diag};
	if (!editor->line || !editor->history)
		memory_exhausted();
	el_set(editor->line, EL_CLIENTDATA, editor);
	el_set(editor->line, EL_PROMPT, give_prompt);
	el_set(editor->line, EL_SIGNAL, 1);
	load_history(editor);
	bind_keys(editor->line);
	return editor;
}

void editor_destroy(struct editor *editor)
{
	if (!editor)
		return;
	el_end(editor->line);
	history_end(editor->history);
	free(editor);
}

static void remember(struct editor *editor, struct span line)
{
	AUTO_FREE char *text = span_to_string(line);
	HistEvent event;
	bool is_new = line.len && history(editor->history, &event, H_ENTER, text) > 0;
	CLEANUP(error_destroyp)
	struct error *err = is_new && editor->saves_history ? history_append(line) : NULL;
	if (err) {
		diag_warn(editor->diag, "cannot keep the history: %s", error_message(err));
		editor->saves_history = false;
	}
}

bool editor_read(struct editor *editor, struct buffer *line)
{
	el_resize(editor->line); // The window may have changed during the last command.
	int count;
	const char *text = el_gets(editor->line, &count);
	if (!text) {
		fputc('\n', stderr);
		return false;
	}
	buffer_add_string(line, text);
	remember(editor, span_trim(span_of(text)));
	return true;
}

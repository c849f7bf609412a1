#include "base/diag.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/output.h"
#include "base/utf8.h"

enum { BAR_WIDTH = 24, DEFAULT_COLUMNS = 80 };

#define WARNING_PREFIX "warning: "

void diag_deinit(struct diag *diag)
{
	diag_progress_end(diag);
	buffer_deinit(&diag->kept);
	buffer_deinit(&diag->kinds);
}

static bool can_decorate(const struct diag *diag)
{
	return diag->stream && isatty(fileno(diag->stream)) && output_is_colour_wanted();
}

static void emit(struct diag *diag, struct span line, bool is_failure)
{
	struct span warning = line;
	if (diag->warnings && span_strip_prefix(&warning, WARNING_PREFIX)) {
		utf8_add_printable(diag->warnings, warning);
		buffer_add_char(diag->warnings, '\n');
	}
	if (!diag->stream) {
		buffer_add(&diag->kept, line);
		buffer_add_char(&diag->kept, '\n');
		return;
	}
	diag_progress_end(diag);
	bool is_red = is_failure && can_decorate(diag);
	CLEANUP(buffer_deinit) struct buffer text = {0};
	buffer_add_string(&text, is_red ? "\033[31m" : "");
	utf8_add_printable(&text, line);
	buffer_add_string(&text, is_red ? "\033[0m\n" : "\n");
	fwrite(text.data, 1, text.len, diag->stream);
	fflush(diag->stream);
}

void diag_note(struct diag *diag, const char *format, ...)
{
	CLEANUP(buffer_deinit) struct buffer line = {0};
	va_list arguments;
	va_start(arguments, format);
	buffer_vprintf(&line, format, arguments);
	va_end(arguments);
	emit(diag, buffer_span(&line), false);
}

static bool keeps_kinds(const struct diag *diag)
{
	return diag->warnings || !diag->stream;
}

// Formats one conversion, such as %zu, but gives an ellipsis for a text.
static void add_unquoted(struct buffer *out, struct span conversion, va_list *arguments)
{
	AUTO_FREE char *format = memory_printf("%.*s", SPAN_ARG(conversion));
	char letter = conversion.data[conversion.len - 1];
	bool has_star = strchr(format, '*');
	if (letter == 's' || letter == 'c' || has_star) {
		buffer_add_string(out, "…");
	} else {
		va_list copy;
		va_copy(copy, *arguments);
		buffer_vprintf(out, format, copy);
		va_end(copy);
	}
	// NOLINTBEGIN(bugprone-branch-clone,clang-analyzer-valist.Uninitialized)
	if (has_star)
		va_arg(*arguments, int);
	if (letter == 's')
		va_arg(*arguments, const char *);
	else if (strchr("efg", letter))
		va_arg(*arguments, double);
	else if (strpbrk(format, "ljz"))
		va_arg(*arguments, long);
	else if (letter != '%')
		va_arg(*arguments, int);
	// NOLINTEND(bugprone-branch-clone,clang-analyzer-valist.Uninitialized)
}

static void add_kind(struct buffer *out, const char *format, va_list *arguments)
{
	if (strcmp(format, "%s") == 0)
		format = "a message that was printed on loading, and is not passed on";
	while (*format) {
		size_t len = *format == '%' ? strcspn(format + 1, "%cdefgiosux") + 2 : 1;
		if (len > 1)
			add_unquoted(out, (struct span){format, len}, arguments);
		else
			buffer_add_char(out, *format);
		format += len;
	}
	buffer_add_char(out, '\n');
}

void diag_warn(struct diag *diag, const char *format, ...)
{
	CLEANUP(buffer_deinit) struct buffer line = {0};
	buffer_add_string(&line, WARNING_PREFIX);
	if (diag->subject)
		buffer_printf(&line, "%s: ", diag->subject);
	va_list arguments;
	va_start(arguments, format);
	buffer_vprintf(&line, format, arguments);
	va_end(arguments);
	va_start(arguments, format);
	if (keeps_kinds(diag))
		add_kind(&diag->kinds, format, &arguments);
	va_end(arguments);
	// Those who keep warnings tell them apart by their lines.
	for (size_t i = 0; i < line.len; i++)
		if (line.data[i] == '\n')
			line.data[i] = ' ';
	emit(diag, buffer_span(&line), false);
}

void diag_fail(struct diag *diag, struct error *err)
{
	CLEANUP(buffer_deinit) struct buffer line = {0};
	buffer_printf(&line, "stacktop: %s", error_message(err));
	error_destroy(err);
	emit(diag, buffer_span(&line), true);
}

void diag_forward(struct diag *from, struct diag *to)
{
	struct span rest = buffer_span(&from->kept);
	for (struct span line; span_next_field(&rest, '\n', &line);)
		emit(to, line, false);
	if (keeps_kinds(to))
		buffer_add(&to->kinds, buffer_span(&from->kinds));
	from->kept.len = from->kinds.len = 0;
}

void diag_progress(struct diag *diag, double done, const char *format, ...)
{
	if (!can_decorate(diag))
		return;
	CLEANUP(buffer_deinit) struct buffer line = {0};
	if (done >= 0) {
		size_t filled = (size_t)(MIN(done, 1) * BAR_WIDTH);
		buffer_add_char(&line, '[');
		buffer_add_repeated(&line, '#', filled);
		buffer_add_repeated(&line, '.', BAR_WIDTH - filled);
		buffer_add_string(&line, "] ");
	}
	va_list arguments;
	va_start(arguments, format);
	buffer_vprintf(&line, format, arguments);
	va_end(arguments);

	// A line that wraps could not be redrawn.
	struct winsize window = {0};
	ioctl(fileno(diag->stream), TIOCGWINSZ, &window);
	CLEANUP(buffer_deinit) struct buffer text = {0};
	utf8_add_printable(&text, buffer_span(&line));
	size_t columns = window.ws_col ? window.ws_col : DEFAULT_COLUMNS;
	fprintf(diag->stream, "\r%.*s\033[K", SPAN_ARG(span_head(buffer_span(&text), columns - 1)));
	fflush(diag->stream);
	diag->shows_progress = true;
}

void diag_progress_end(struct diag *diag)
{
	if (diag->shows_progress) {
		fputs("\r\033[K", diag->stream);
		fflush(diag->stream);
	}
	diag->shows_progress = false;
}

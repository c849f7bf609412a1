#include "shell/input.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/file.h"

// Scripts that drive pprof wait for this.
#define PROMPT "(pprof) "

enum { MAX_LINE_BYTES = 1 << 20 };

static volatile sig_atomic_t was_interrupted;

// The read in progress fails with EINTR.
static void interrupt_read(UNUSED int number)
{
	was_interrupted = true;
}

void input_init(struct input *input, const struct profile *profile, struct diag *diag)
{
	if (isatty(STDIN_FILENO))
		sigaction(SIGINT, &(struct sigaction){.sa_handler = interrupt_read}, NULL);
	*input = (struct input){.editor = editor_create(PROMPT, profile, diag)};
}

void input_deinit(struct input *input)
{
	editor_destroy(input->editor);
	buffer_deinit(&input->line);
}

static struct error *read_plainly(struct input *input)
{
	int failure = file_write_all(STDOUT_FILENO, SPAN(PROMPT));
	if (failure)
		return error_errno(failure, "cannot write to standard output");

	int c;
	while ((c = getchar()) != EOF && c != '\n') {
		if (input->line.len == MAX_LINE_BYTES)
			return error_new("standard input: a command is longer than 1 MiB");
		buffer_add_char(&input->line, (char)c);
	}
	if (!ferror(stdin)) {
		input->has_ended = c == EOF && input->line.len == 0;
		return NULL;
	}
	if (errno != EINTR)
		return error_errno(errno, "cannot read standard input");
	clearerr(stdin);
	input->line.len = 0;
	fputc('\n', stderr);
	return NULL;
}

struct error *input_read(struct input *input)
{
	input->line.len = 0;
	if (!input->editor)
		return read_plainly(input);
	was_interrupted = false;
	input->has_ended = !editor_read(input->editor, &input->line) && !was_interrupted;
	return NULL;
}

#include "driver/pager.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/process.h"

static const int ignored_signals[] = {SIGINT, SIGQUIT, SIGPIPE};

static bool overflows_screen(struct span text)
{
	struct winsize window = {0};
	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) != 0 || !window.ws_row || !window.ws_col)
		return false;
	size_t rows = 0;
	for (struct span line; rows < window.ws_row && span_next_line(&text, &line);)
		rows += line.len ? (line.len - 1) / window.ws_col + 1 : 1;
	return rows >= window.ws_row;
}

// NULL if there is to be none. A job in the background cannot read keys.
static const char *choose_command(struct diag *diag)
{
	struct span terminal = span_of(getenv("TERM")), program;
	if (tcgetpgrp(STDOUT_FILENO) != getpgrp() || !terminal.len || span_is(terminal, "dumb"))
		return NULL;
	const char *command = getenv("PAGER");
	if (!command)
		return process_is_installed("less") ? "less" : NULL;
	if (!span_next_word(&(struct span){command, strlen(command)}, &program))
		return NULL;
	// The report would be lost. What only a shell can read is left to it.
	AUTO_FREE char *name = span_to_string(program);
	if (strpbrk(name, "=$~'\"\\;|&(<>") || process_is_installed(name))
		return command;
	diag_warn(diag, "PAGER: cannot find the program %s", name);
	return NULL;
}

static void start(struct pager *pager, const char *command)
{
	// As git does: less lets colours through, and leaves the last page on the screen.
	AUTO_FREE char *script = memory_printf("export LESS=\"${LESS-FRX}\"; %s", command);
	int fd;
	CLEANUP(error_destroyp)
	struct error *err = process_start_reader((const char *[]){"/bin/sh", "-c", script, NULL},
						 &pager->pid, &fd);
	if (err) {
		diag_warn(pager->diag, "PAGER: %s", error_message(err));
		return;
	}
	pager->output.fd = fd;
	pager->output.owns_fd = pager->output.is_paged = true;
	diag_progress_end(pager->diag);
	pager->messages = TAKE(pager->diag->stream);
	for (size_t i = 0; i < ARRAY_LEN(ignored_signals); i++)
		sigaction(ignored_signals[i], &(struct sigaction){.sa_handler = SIG_IGN},
			  &pager->before[i]);
}

// A full buffer is many screens, so the first tells.
static void begin(struct output *output, struct span first_bytes)
{
	struct pager *pager = (struct pager *)output;
	const char *command = overflows_screen(first_bytes) ? choose_command(pager->diag) : NULL;
	if (command)
		start(pager, command);
}

void pager_open(struct pager *pager, struct diag *diag)
{
	*pager = (struct pager){.diag = diag};
	output_open_fd(&pager->output, STDOUT_FILENO, "to standard output");
	pager->output.begin = begin;
}

struct error *pager_commit(struct pager *pager)
{
	CLEANUP(error_destroyp) struct error *err = output_commit(&pager->output);
	return pager->pid && pager->output.failure == EPIPE ? NULL : TAKE(err);
}

void pager_deinit(struct pager *pager)
{
	output_deinit(&pager->output);
	if (!pager->pid)
		return;
	while (waitpid(pager->pid, NULL, 0) < 0 && errno == EINTR)
		;
	for (size_t i = 0; i < ARRAY_LEN(ignored_signals); i++)
		sigaction(ignored_signals[i], &pager->before[i], NULL);
	CLEANUP(diag_deinit) struct diag held = {.kept = pager->diag->kept};
	pager->diag->kept = (struct buffer){0};
	pager->diag->stream = pager->messages;
	diag_forward(&held, pager->diag);
}

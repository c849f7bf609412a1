#include "driver/interruption.h"

static const int endings[] = {SIGTERM, SIGHUP};
static atomic_int has_come;

static void on_signal(int signal_number)
{
	if (!has_come || signal_number != SIGINT)
		has_come = signal_number;
}

static void catch_signal(int signal_number, unsigned flags, struct sigaction *before_out)
{
	struct sigaction action = {.sa_handler = on_signal, .sa_flags = (int)(flags | SA_RESTART)};
	sigaction(signal_number, NULL, before_out);
	if (before_out->sa_handler != SIG_IGN)
		sigaction(signal_number, &action, NULL);
}

void interruption_catch_ctrl_c(struct interruption *interruption)
{
	has_come = 0;
	interruption->has_come = &has_come;
	catch_signal(SIGINT, SA_RESETHAND, &interruption->before_ctrl_c);
}

void interruption_release_ctrl_c(struct interruption *interruption)
{
	if (interruption->has_come)
		sigaction(SIGINT, &interruption->before_ctrl_c, NULL);
}

void interruption_defer_endings(struct interruption *interruption)
{
	interruption->defers_endings = true;
	for (size_t i = 0; i < ARRAY_LEN(endings); i++)
		catch_signal(endings[i], 0, &interruption->before_endings[i]);
}

void interruption_deinit(struct interruption *interruption)
{
	if (!interruption->defers_endings)
		return;
	for (size_t i = 0; i < ARRAY_LEN(endings); i++)
		sigaction(endings[i], &interruption->before_endings[i], NULL);
	if (has_come && has_come != SIGINT)
		raise(has_come);
}

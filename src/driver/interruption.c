#include "driver/interruption.h"

static atomic_int has_come;

static void on_interrupt(UNUSED int signal_number)
{
	has_come = 1;
}

void interruption_catch(struct interruption *interruption)
{
	sigaction(SIGINT, NULL, &interruption->before);
	if (interruption->before.sa_handler == SIG_IGN)
		return;
	has_come = 0;
	interruption->has_come = &has_come;
	struct sigaction action = {.sa_handler = on_interrupt,
				   .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
	sigaction(SIGINT, &action, NULL);
}

void interruption_deinit(struct interruption *interruption)
{
	if (TAKE(interruption->has_come))
		sigaction(SIGINT, &interruption->before, NULL);
}

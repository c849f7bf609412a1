#include "driver/interruption.h"

static const int signals[INTERRUPTION_SIGNALS] = {SIGINT, SIGTERM, SIGHUP};
static atomic_int has_come;

static void on_signal(int signal_number)
{
	if (!has_come || signal_number != SIGINT)
		has_come = signal_number;
}

void interruption_catch(struct interruption *interruption)
{
	has_come = 0;
	interruption->has_come = &has_come;
	struct sigaction action = {.sa_handler = on_signal,
				   .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
	for (size_t i = 0; i < INTERRUPTION_SIGNALS; i++) {
		sigaction(signals[i], NULL, &interruption->before[i]);
		if (interruption->before[i].sa_handler != SIG_IGN)
			sigaction(signals[i], &action, NULL);
	}
}

void interruption_release(struct interruption *interruption)
{
	for (size_t i = 0; interruption->has_come && i < INTERRUPTION_SIGNALS; i++)
		sigaction(signals[i], &interruption->before[i], NULL);
}

void interruption_obey(const struct interruption *interruption)
{
	if (interruption->has_come && has_come && has_come != SIGINT)
		raise(has_come);
}

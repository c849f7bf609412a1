// busy IDLE_THREADS: one thread reads the clock in a loop, 30 calls deep, and adds up the gaps.
// Each line of input is answered with the percentage of its time that it has lost since the last.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum { DEPTH = 30, GAP_NANOS = 2000, IDLE_STACK_SIZE = 1 << 16 };

static atomic_bool is_asked;

static long long now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void report_gaps(void)
{
	long long start = now(), previous = start, lost = 0;
	while (!is_asked) {
		long long gap = now() - previous;
		lost += gap > GAP_NANOS ? gap : 0;
		previous += gap;
	}
	is_asked = 0;
	printf("%f\n", 100.0 * (double)lost / (double)(now() - start));
	fflush(stdout);
}

static void *spin(void *depth)
{
	void *(*volatile deeper)(void *) = spin;
	if (depth)
		deeper((char *)depth - 1);
	for (;;)
		report_gaps();
	return NULL;
}

static void *idle(void *unused)
{
	pause();
	return unused;
}

int main(int count, char **arguments)
{
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	pthread_t thread;
	pthread_attr_t small;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, IDLE_STACK_SIZE);
	for (int left = count > 1 ? atoi(arguments[1]) : 0; left > 0; left--)
		if (pthread_create(&thread, &small, idle, NULL) != 0)
			return 1;
	if (pthread_create(&thread, NULL, spin, (void *)DEPTH) != 0)
		return 1;
	while (getchar() != EOF)
		is_asked = 1;
	return 0;
}

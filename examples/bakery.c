// A small program to record. Three bakers knead, then queue for the one oven; the main thread sells
// their loaves. A CPU profile shows only the kneading. A wall-clock one shows the queue as well.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

// Keeps a step as a frame of its own, however little it does.
#define STEP __attribute__((noinline)) static
#define END_OF_STEP __asm__ volatile("")

enum { BAKERS = 3, LOAVES_EACH = 15, KNEADING_NANOS = 20000000, BAKING_MICROS = 40000 };

static pthread_mutex_t oven = PTHREAD_MUTEX_INITIALIZER;
static int counter[2];

static long long cpu_nanos(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

STEP void knead(void)
{
	for (long long end = cpu_nanos() + KNEADING_NANOS; cpu_nanos() < end;)
		for (volatile int fold = 0; fold < 100000; fold++)
			continue;
}

STEP void wait_for_oven(void)
{
	pthread_mutex_lock(&oven);
	END_OF_STEP;
}

STEP void bake(void)
{
	usleep(BAKING_MICROS);
	pthread_mutex_unlock(&oven);
	END_OF_STEP;
}

static void *baker(void *name)
{
	pthread_setname_np(pthread_self(), name);
	for (int i = 0; i < LOAVES_EACH; i++) {
		knead();
		wait_for_oven();
		bake();
		if (write(counter[1], "o", 1) != 1)
			break;
	}
	return NULL;
}

STEP int sell_loaves(void)
{
	int sold = 0;
	for (char loaf; sold < BAKERS * LOAVES_EACH && read(counter[0], &loaf, 1) == 1;)
		sold++;
	return sold;
}

int main(void)
{
	static char names[BAKERS][16] = {"baker-1", "baker-2", "baker-3"};
	pthread_t bakers[BAKERS];
	if (pipe(counter) != 0)
		return 1;
	for (int i = 0; i < BAKERS; i++)
		if (pthread_create(&bakers[i], NULL, baker, names[i]) != 0)
			return 1;
	printf("Sold %d loaves.\n", sell_loaves());
	for (int i = 0; i < BAKERS; i++)
		pthread_join(bakers[i], NULL);
	return 0;
}

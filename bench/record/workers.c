// Starts so many threads, each of which works and waits by turns, in one of 64 stacks at random.
// Most samples thus differ from their thread's last, which is what makes times cost.
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

enum { DEPTH = 6, MOST_SPINS = 10000, MOST_MICROS = 20000 };

static volatile unsigned sink;

static void descend(int depth, unsigned *seed);

__attribute__((noipa)) static void left(int depth, unsigned *seed)
{
	descend(depth, seed);
	sink++;
}

__attribute__((noipa)) static void right(int depth, unsigned *seed)
{
	descend(depth, seed);
	sink--;
}

__attribute__((noipa)) static void descend(int depth, unsigned *seed)
{
	if (depth) {
		(rand_r(seed) & 64 ? left : right)(depth - 1, seed);
		return;
	}
	for (volatile int spins = rand_r(seed) % MOST_SPINS; spins > 0;)
		spins--;
	usleep((unsigned)rand_r(seed) % MOST_MICROS);
}

static void *work(void *number)
{
	for (unsigned seed = (unsigned)(uintptr_t)number;;)
		descend(DEPTH, &seed);
	return NULL;
}

int main(int argc, char **argv)
{
	for (long i = argc > 1 ? strtol(argv[1], NULL, 10) : 0; i > 0; i--) {
		pthread_t thread;
		pthread_create(&thread, NULL, work, (void *)i);
	}
	pause();
}

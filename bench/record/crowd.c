// crowd: wakes once a second, and does next to nothing.
// crowd SECONDS: uses that much CPU time, in some thousands of different stacks.
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum { DEPTH = 12, LOOPS = 20000 };

static void descend(unsigned path, int depth, int loops)
{
	void (*volatile deeper)(unsigned, int, int) = descend;
	if (!depth) {
		for (volatile int i = 0; i < loops; i++)
			continue;
	} else if (path & 1) {
		deeper(path >> 1, depth - 1, loops);
		__asm__ volatile("nop");
	} else {
		deeper(path >> 1, depth - 1, loops);
		__asm__ volatile("nop; nop");
	}
}

int main(int count, char **arguments)
{
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	srand((unsigned)getpid());
	while (count < 2) {
		usleep(500000 + (unsigned)rand() % 1000000);
		descend((unsigned)rand(), DEPTH, LOOPS / 10);
	}
	for (double seconds = atof(arguments[1]); (double)clock() / CLOCKS_PER_SEC < seconds;)
		for (int i = 0; i < 100; i++)
			descend((unsigned)rand(), DEPTH, LOOPS);
	return 0;
}

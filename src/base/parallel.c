#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>

#include "base/memory.h"

// Stacks count against a limit on the data segment, and nothing here recurses deeply.
enum { STACK_BYTES = 2 << 20 };

struct job {
	void (*task)(void *context, size_t i);
	void *context;
	size_t count;
	atomic_size_t next;
};

size_t parallel_cores(void)
{
	cpu_set_t allowed;
	return sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? (size_t)CPU_COUNT(&allowed)
								    : 1;
}

static void *work(void *argument)
{
	struct job *job = argument;
	for (size_t i; (i = atomic_fetch_add(&job->next, 1)) < job->count;)
		job->task(job->context, i);
	return NULL;
}

void parallel_for(size_t count, size_t threads, void (*task)(void *context, size_t i),
		  void *context)
{
	struct job job = {.task = task, .context = context, .count = count};
	threads = MIN(threads, count);
	AUTO_FREE pthread_t *helpers = NEW_ARRAY(pthread_t, threads);

	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	size_t started = 0;
	while (started + 1 < threads && !pthread_create(&helpers[started], &attributes, work, &job))
		started++;
	pthread_attr_destroy(&attributes);

	bool could_unwind = memory_allow_unwinding(false); // The helpers use this stack.
	work(&job);
	memory_allow_unwinding(could_unwind);
	while (started)
		pthread_join(helpers[--started], NULL);
}

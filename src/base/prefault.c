#include "base/prefault.h"

#include <sys/mman.h>

#include "base/memory.h"
#include "base/parallel.h"

enum { PAGE_BYTES = 4096, STEP_BYTES = 2 << 20, WORTHWHILE_BYTES = 4 << 20 };

struct range {
	char *start;
	size_t bytes;
};

// In steps, since each holds a lock that the other thread needs for its own mappings.
static void *populate(void *argument)
{
	AUTO_FREE struct range *range = argument;
	for (size_t done = 0; done < range->bytes; done += STEP_BYTES)
		if (madvise(range->start + done, MIN(STEP_BYTES, range->bytes - done),
			    MADV_POPULATE_WRITE))
			break;
	return NULL;
}

struct prefault prefault_begin(void *block, size_t bytes)
{
	struct prefault prefault = {0};
	if (bytes < WORTHWHILE_BYTES || parallel_cores() == 1)
		return prefault;
	struct range *range = NEW_ARRAY(struct range, 1);
	*range = (struct range){(char *)block - (uintptr_t)block % PAGE_BYTES, bytes};
	prefault.is_running = pthread_create(&prefault.thread, NULL, populate, range) == 0;
	if (!prefault.is_running)
		free(range);
	return prefault;
}

void prefault_end(struct prefault *prefault)
{
	if (prefault->is_running)
		pthread_join(prefault->thread, NULL);
}

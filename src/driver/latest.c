#include "driver/latest.h"

#include "base/memory.h"

struct lease *lease_share(struct lease *lease)
{
	if (lease)
		lease->users++;
	return lease;
}

void lease_end(struct lease *lease)
{
	if (!lease || --lease->users > 0)
		return;
	lease->destroy(lease->value);
	free(lease->key);
	free(lease);
}

struct error *latest_get(struct latest *latest, const char *key, latest_maker *make, void *context,
			 struct lease **lease_out)
{
	struct error *err = NULL;
	pthread_mutex_lock(&latest->lock);
	if (!latest->kept || strcmp(latest->kept->key, key) != 0) {
		// The old value goes first, so that memory need not hold both.
		lease_end(latest->kept);
		latest->kept = NEW(struct lease);
		*latest->kept = (struct lease){NULL, latest->destroy, memory_string(key), 1,
					       ++latest->made};
		err = make(context, &latest->kept->value);
		if (err)
			lease_end(TAKE(latest->kept));
	}
	*lease_out = lease_share(latest->kept);
	pthread_mutex_unlock(&latest->lock);
	return err;
}

void latest_add_to_key(struct buffer *key, const char *part)
{
	buffer_printf(key, "%zu:%s", strlen(part), part);
}

void latest_deinit(struct latest *latest)
{
	lease_end(TAKE(latest->kept));
}

struct lease *lease_create(void *value, void (*destroy)(void *value))
{
	struct lease *lease = NEW(struct lease);
	*lease = (struct lease){value, destroy, .users = 1};
	return lease;
}

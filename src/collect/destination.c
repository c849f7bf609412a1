#include "collect/destination.h"

#include <inttypes.h>

#include "collect/packed_profile.h"
#include "store/store.h"

struct destination {
	struct destination_settings settings;
	char *name;
	bool is_server;
	struct pusher pusher;
	struct store *store;
	bool has_failed; // The store is then opened anew. Closing it can take long, so that waits
			 // too.
	struct store_batch batch;
};

struct error *destination_open(const struct destination_settings *settings,
			       struct destination **destination_out)
{
	struct destination *opened = NEW(struct destination);
	opened->settings = *settings;
	opened->is_server = pusher_is_wanted(settings->store.location);
	struct error *err =
		opened->is_server
			? pusher_init(&opened->pusher, &settings->store, settings->push_token)
			: store_open(&settings->store, STORE_CREATE, &opened->store);
	if (err) {
		destination_close(opened);
		return err;
	}
	opened->name =
		memory_string(opened->is_server ? opened->pusher.name : store_name(opened->store));
	*destination_out = opened;
	return NULL;
}

void destination_close(struct destination *destination)
{
	if (!destination)
		return;
	pusher_deinit(&destination->pusher);
	store_close(destination->store);
	batch_deinit(&destination->batch);
	free(destination->name);
	free(destination);
}

const char *destination_name(const struct destination *destination)
{
	return destination->name;
}

struct error *destination_spool_folder(const struct destination *destination, char **folder_out)
{
	const char *given = destination->settings.spool_folder;
	AUTO_FREE char *data = NULL;
	if (!span_of(given).len)
		TRY(error_wrap(store_default_folder(&data), "name a folder with -spool"));
	AUTO_FREE char *real_path = realpath(destination->name, NULL);
	struct span name = span_of(destination->is_server ? destination->pusher.url
				   : real_path		  ? real_path
							  : destination->name);
	*folder_out = memory_printf("%s/spool-%016" PRIx64, data ? data : given,
				    hash_bytes(name.data, name.len));
	return NULL;
}

struct error *destination_add(struct destination *destination, struct span packed)
{
	return destination->is_server ? pusher_add(&destination->pusher, packed)
				      : packed_profile_add_to_batch(packed, &destination->batch);
}

bool destination_is_empty(const struct destination *destination)
{
	return !destination->pusher.count && !destination->batch.profiles.len;
}

bool destination_is_full(const struct destination *destination)
{
	return pusher_is_full(&destination->pusher) || batch_is_full(&destination->batch);
}

void destination_clear(struct destination *destination)
{
	pusher_clear(&destination->pusher);
	batch_deinit(&destination->batch);
}

struct error *destination_put(struct destination *destination, const struct store_batch *batch,
			      size_t *new_count_out)
{
	if (destination->has_failed)
		store_close(TAKE(destination->store));
	if (!destination->store)
		TRY(store_open(&destination->settings.store, STORE_CREATE, &destination->store));
	struct error *err = store_put(destination->store, batch, new_count_out);
	destination->has_failed = err != NULL;
	return err;
}

struct error *destination_send(struct destination *destination, struct sending *sending_out)
{
	*sending_out = (struct sending){destination->pusher.count};
	if (destination_is_empty(destination))
		return NULL;
	struct error *err = destination->is_server
				    ? pusher_send(&destination->pusher, &sending_out->refusal)
				    : destination_put(destination, &destination->batch,
						      &sending_out->new_count);
	destination_clear(destination);
	return err;
}

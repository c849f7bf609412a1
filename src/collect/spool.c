#include "collect/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/output.h"
#include "codec/compression.h"
#include "collect/packed_profile.h"

#define SUFFIX ".parcel.gz" // Fixed by version 1 of the spool.
#define RETRY_NANOS NANOS_PER_SECOND

struct spooled {
	char *path;
	uint64_t size;
	int64_t retry_time; // Not 0 once reading it has failed.
};

struct spool {
	pthread_mutex_t lock;
	char *folder;
	uint64_t bytes, max_bytes;
	VEC(struct spooled) files; // Oldest first.
	size_t lent_count;	   // These are at the front.
	int64_t last_stamp;
	size_t loss_count;
	struct error *loss_cause;
};

struct spool *spool_create(const char *folder, uint64_t max_bytes)
{
	struct spool *spool = NEW(struct spool);
	*spool = (struct spool){PTHREAD_MUTEX_INITIALIZER, memory_string(folder),
				.max_bytes = max_bytes};
	CLEANUP(string_vec_deinit) string_vec paths = {0};
	error_destroy(file_list_folder(folder, &paths)); // Mostly there is no folder.
	vec_for_each (path, &paths) {
		struct stat status;
		if (!span_ends_with(span_of(*path), SUFFIX) || stat(*path, &status) != 0)
			continue;
		vec_push(&spool->files, {TAKE(*path), (uint64_t)status.st_size});
		spool->bytes += (uint64_t)status.st_size;
	}
	return spool;
}

void spool_destroy(struct spool *spool)
{
	vec_for_each (file, &spool->files)
		free(file->path);
	vec_deinit(&spool->files);
	error_destroy(spool->loss_cause);
	free(spool->folder);
	free(spool);
}

static void forget_files(struct spool *spool, size_t first, size_t count, bool deletes)
{
	if (count == 0)
		return;
	struct spooled *files = spool->files.items + first;
	for (size_t i = 0; i < count; i++) {
		if (deletes)
			unlink(files[i].path);
		free(files[i].path);
		spool->bytes -= files[i].size;
	}
	spool->files.len -= count;
	memmove(files, files + count, (spool->files.len - first) * sizeof(*files));
}

static void note_loss(struct spool *spool, struct error *cause)
{
	error_destroy(spool->loss_cause);
	spool->loss_cause = cause;
	spool->loss_count++;
}

static struct error *is_full(void)
{
	return error_new("the spool is full; -spool_size=SIZE makes it larger");
}

static void make_room(struct spool *spool, size_t size)
{
	while (size <= spool->max_bytes && spool->bytes + size > spool->max_bytes &&
	       spool->files.len > spool->lent_count) {
		forget_files(spool, spool->lent_count, 1, true);
		note_loss(spool, is_full());
	}
}

static struct error *write_file(struct spool *spool, struct span content)
{
	if (spool->bytes + content.len > spool->max_bytes)
		return is_full();
	TRY(error_wrap(file_make_folders(spool->folder, 0700), "%s", spool->folder));
	spool->last_stamp = MAX(spool->last_stamp + 1, clock_wall());
	AUTO_FREE char *path = memory_printf("%s/%020" PRId64 "-%d" SUFFIX, spool->folder,
					     spool->last_stamp, (int)getpid());
	TRY(output_write_file(path, content));
	vec_push(&spool->files, {TAKE(path), content.len});
	spool->bytes += content.len;
	return NULL;
}

static bool add(struct spool *spool, struct span packed, bool may_drop)
{
	CLEANUP(buffer_deinit) struct buffer gzipped = {0};
	compression_add_gzip(&gzipped, packed);
	pthread_mutex_lock(&spool->lock);
	if (may_drop)
		make_room(spool, gzipped.len);
	CLEANUP(error_destroyp) struct error *err = write_file(spool, buffer_span(&gzipped));
	bool is_added = !err;
	if (err && may_drop)
		note_loss(spool, TAKE(err));
	pthread_mutex_unlock(&spool->lock);
	return is_added;
}

void spool_add(struct spool *spool, struct span packed)
{
	add(spool, packed, true);
}

bool spool_add_if_room(struct spool *spool, struct span packed)
{
	return add(spool, packed, false);
}

struct unpacking {
	struct span gzipped;
	struct store_batch *batch;
	struct error *damage;
};

static struct error *unpack(void *context)
{
	struct unpacking *file = context;
	CLEANUP(blob_deinit) struct blob packed = {0};
	if (compression_is_packed(file->gzipped))
		file->damage = compression_unpack(file->gzipped, INT64_MAX, &packed);
	if (!file->damage)
		file->damage = packed_profile_add_to_batch(packed.bytes, file->batch);
	return NULL;
}

// It may be of a later release, or worth something to its owner, so it is not deleted.
static void set_aside(struct spool *spool, size_t index, struct error *cause)
{
	const char *path = spool->files.items[index].path;
	AUTO_FREE char *new_path = memory_printf("%s.damaged", path);
	note_loss(spool, error_wrap(cause, "%s", rename(path, new_path) == 0 ? new_path : path));
	forget_files(spool, index, 1, false);
}

// Lends the file, puts it off, or forgets it.
static void try_file(struct spool *spool, size_t index, struct store_batch *batch, struct diag *log)
{
	struct spooled *files = spool->files.items, file = files[index];
	CLEANUP(blob_deinit) struct blob gzipped = {0};
	CLEANUP(error_destroyp) struct error *unread = blob_read_regular(&gzipped, file.path);
	if (unread && access(file.path, F_OK) != 0 && errno == ENOENT) {
		forget_files(spool, index, 1, false); // Another collector has stored it.
		return;
	}
	struct unpacking unpacking = {gzipped.bytes, batch};
	bool was_read = !unread;
	unread = was_read ? memory_try(unpack, &unpacking) : unread;
	bool is_too_large = was_read && unread;
	if (is_too_large) { // The batch is spoilt, so the other loans end too.
		batch_deinit(batch);
		spool->lent_count = 0;
	}
	if (unread) {
		if (!file.retry_time)
			diag_warn(log, "%s: %s; it stays in the spool", file.path,
				  error_message(unread));
		files[index].retry_time =
			clock_monotonic() + RETRY_NANOS * (is_too_large ? 600 : 1);
		return;
	}
	if (unpacking.damage) {
		set_aside(spool, index, unpacking.damage);
		return;
	}
	size_t place = spool->lent_count++;
	memmove(files + place + 1, files + place, (index - place) * sizeof(*files));
	files[place] = file;
}

bool spool_lend(struct spool *spool, struct store_batch *batch, struct diag *log)
{
	pthread_mutex_lock(&spool->lock);
	size_t first = spool->lent_count;
	int64_t now = clock_monotonic();
	for (size_t i = first; spool->lent_count == first && i < spool->files.len;) {
		if (spool->files.items[i].retry_time > now)
			i++;
		else
			try_file(spool, i, batch, log);
	}
	bool is_lent = spool->lent_count > first;
	pthread_mutex_unlock(&spool->lock);
	return is_lent;
}

void spool_settle(struct spool *spool, bool were_stored)
{
	pthread_mutex_lock(&spool->lock);
	forget_files(spool, 0, were_stored ? spool->lent_count : 0, true);
	spool->lent_count = 0;
	pthread_mutex_unlock(&spool->lock);
}

size_t spool_count(struct spool *spool)
{
	pthread_mutex_lock(&spool->lock);
	size_t count = spool->files.len;
	pthread_mutex_unlock(&spool->lock);
	return count;
}

size_t spool_take_losses(struct spool *spool, struct error **cause_out)
{
	pthread_mutex_lock(&spool->lock);
	size_t count = spool->loss_count;
	spool->loss_count = 0;
	*cause_out = TAKE(spool->loss_cause);
	pthread_mutex_unlock(&spool->lock);
	return count;
}

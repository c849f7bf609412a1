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

#define SUFFIX ".parcel.gz" // Fixed by version 1 of the spool.
#define KEPT_SUFFIX "-kept" SUFFIX
#define RETRY_NANOS NANOS_PER_SECOND
#define REFUSED_RETRY_NANOS (60 * NANOS_PER_SECOND)

struct spooled {
	char *path;
	uint64_t size;
	int64_t retry_time; // Not 0 once it was put off.
	bool goes_alone;    // It was in a batch that was refused.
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
	for (size_t i = spool->lent_count; size <= spool->max_bytes &&
					   spool->bytes + size > spool->max_bytes &&
					   i < spool->files.len;) {
		if (span_ends_with(span_of(spool->files.items[i].path), KEPT_SUFFIX)) {
			i++;
			continue;
		}
		forget_files(spool, i, 1, true);
		note_loss(spool, is_full());
	}
}

static struct error *sync_path(const char *path)
{
	CLEANUP(file_closep) int fd = open(path, O_RDONLY | O_CLOEXEC);
	return fd >= 0 && fsync(fd) == 0 ? NULL : error_errno(errno, "cannot write %s", path);
}

static struct error *write_file(const struct spool *spool, const char *path, struct span content,
				bool syncs)
{
	TRY(error_wrap(file_make_folders(spool->folder, 0700), "%s", spool->folder));
	TRY(output_write_file(path, content));
	struct error *err = syncs ? sync_path(path) : NULL;
	if (err)
		unlink(path);
	return err;
}

enum manner { MAKING_ROOM, IF_ROOM, FOR_KEEPS };

// The room is claimed first, so that threads write and sync side by side.
static struct error *add(struct spool *spool, struct span packed, enum manner manner)
{
	CLEANUP(buffer_deinit) struct buffer gzipped = {0};
	compression_add_gzip(&gzipped, packed);
	pthread_mutex_lock(&spool->lock);
	if (manner == MAKING_ROOM)
		make_room(spool, gzipped.len);
	bool has_room = spool->bytes + gzipped.len <= spool->max_bytes;
	spool->bytes += has_room ? gzipped.len : 0;
	int64_t stamp = spool->last_stamp = MAX(spool->last_stamp + 1, clock_wall());
	pthread_mutex_unlock(&spool->lock);
	if (!has_room)
		return is_full();

	AUTO_FREE char *path =
		memory_printf("%s/%020" PRId64 "-%d%s", spool->folder, stamp, (int)getpid(),
			      manner == FOR_KEEPS ? KEPT_SUFFIX : SUFFIX);
	struct error *err = write_file(spool, path, buffer_span(&gzipped), manner == FOR_KEEPS);
	pthread_mutex_lock(&spool->lock);
	if (err)
		spool->bytes -= gzipped.len;
	else
		vec_push(&spool->files, {TAKE(path), gzipped.len});
	pthread_mutex_unlock(&spool->lock);
	return err;
}

void spool_add(struct spool *spool, struct span packed)
{
	struct error *err = add(spool, packed, MAKING_ROOM);
	pthread_mutex_lock(&spool->lock);
	if (err)
		note_loss(spool, err);
	pthread_mutex_unlock(&spool->lock);
}

bool spool_add_if_room(struct spool *spool, struct span packed)
{
	CLEANUP(error_destroyp) struct error *err = add(spool, packed, IF_ROOM);
	return !err;
}

struct error *spool_keep(struct spool *spool, const packed_profile_vec *profiles)
{
	vec_for_each (packed, profiles)
		TRY(add(spool, buffer_span(packed), FOR_KEEPS));
	AUTO_FREE char *parent = memory_printf("%s/..", spool->folder); // The folder may be new.
	TRY(sync_path(spool->folder));
	return sync_path(parent);
}

struct unpacking {
	struct span gzipped;
	struct destination *destination;
	struct error *damage;
};

static struct error *unpack(void *context)
{
	struct unpacking *file = context;
	CLEANUP(blob_deinit) struct blob packed = {0};
	if (compression_is_packed(file->gzipped))
		file->damage = compression_unpack(file->gzipped, INT64_MAX, &packed);
	if (!file->damage)
		file->damage = destination_add(file->destination, packed.bytes);
	return NULL;
}

// It may be of a later release, or worth something to its owner, so it is not deleted.
static void set_aside(struct spool *spool, size_t index, const char *ending, struct error *cause)
{
	const char *path = spool->files.items[index].path;
	AUTO_FREE char *new_path = memory_printf("%s.%s", path, ending);
	note_loss(spool, error_wrap(cause, "%s", rename(path, new_path) == 0 ? new_path : path));
	forget_files(spool, index, 1, false);
}

// Lends the file, puts it off, or forgets it.
static void try_file(struct spool *spool, size_t index, struct destination *destination,
		     struct diag *log)
{
	struct spooled *files = spool->files.items, file = files[index];
	CLEANUP(blob_deinit) struct blob gzipped = {0};
	CLEANUP(error_destroyp) struct error *unread = blob_read_regular(&gzipped, file.path);
	if (unread && access(file.path, F_OK) != 0 && errno == ENOENT) {
		forget_files(spool, index, 1, false); // Another collector has stored it.
		return;
	}
	struct unpacking unpacking = {gzipped.bytes, destination};
	bool was_read = !unread;
	unread = was_read ? memory_try(unpack, &unpacking) : unread;
	bool is_too_large = was_read && unread;
	if (is_too_large) { // The batch is spoilt, so the other loans end too.
		destination_clear(destination);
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
		set_aside(spool, index, "damaged", unpacking.damage);
		return;
	}
	size_t place = spool->lent_count++;
	memmove(files + place + 1, files + place, (index - place) * sizeof(*files));
	files[place] = file;
}

// Adds the oldest profile to the batch, and says whether it did. `is_closed_out` is set if no other
// may follow in this batch.
static bool lend(struct spool *spool, struct destination *destination, struct diag *log,
		 bool *is_closed_out)
{
	pthread_mutex_lock(&spool->lock);
	size_t first = spool->lent_count;
	int64_t now = clock_monotonic();
	for (size_t i = first; spool->lent_count == first && i < spool->files.len;) {
		const struct spooled *file = &spool->files.items[i];
		if (file->retry_time > now) {
			i++;
			continue;
		}
		*is_closed_out = file->goes_alone;
		if (file->goes_alone && first)
			break;
		try_file(spool, i, destination, log);
	}
	bool is_lent = spool->lent_count > first;
	pthread_mutex_unlock(&spool->lock);
	return is_lent;
}

// One profile must not hold up the others, so those of a refused batch go again one by one.
static void take_refusal(struct spool *spool, enum refusal refusal, struct error *cause,
			 struct diag *log)
{
	struct spooled *files = spool->files.items;
	for (size_t i = 0; i < spool->lent_count; i++)
		files[i].goes_alone = true;
	if (spool->lent_count == 1 && refusal == REFUSAL_FOR_GOOD) {
		set_aside(spool, 0, "refused", TAKE(cause));
	} else if (spool->lent_count == 1) {
		if (!files->retry_time)
			diag_warn(log, "%s; %s stays in the spool", error_message(cause),
				  files->path);
		files->retry_time = clock_monotonic() + REFUSED_RETRY_NANOS;
	}
	error_destroy(cause);
}

struct error *spool_deliver(struct spool *spool, struct destination *destination, size_t max_count,
			    struct diag *log, struct spool_progress *progress_out)
{
	bool is_closed = false;
	for (size_t count = 1; !is_closed && lend(spool, destination, log, &is_closed); count++)
		is_closed |= count == max_count || destination_is_full(destination);
	struct sending sending;
	struct error *err = destination_send(destination, &sending);

	pthread_mutex_lock(&spool->lock);
	*progress_out = (struct spool_progress){.has_more = is_closed || sending.refusal};
	if (sending.refusal) {
		take_refusal(spool, sending.refusal, TAKE(err), log);
	} else if (!err) {
		progress_out->sent_count = spool->lent_count;
		progress_out->new_count = sending.new_count;
		forget_files(spool, 0, spool->lent_count, true);
	}
	spool->lent_count = 0;
	pthread_mutex_unlock(&spool->lock);
	return err;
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

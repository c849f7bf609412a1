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

#define SUFFIX ".parcel.gz"

struct spooled {
	char *path;
	uint64_t size;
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

static void remove_files(struct spool *spool, size_t first, size_t count)
{
	if (count == 0)
		return;
	struct spooled *files = spool->files.items + first;
	for (size_t i = 0; i < count; i++) {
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

static struct error *write_file(struct spool *spool, struct span content)
{
	while (content.len <= spool->max_bytes && spool->bytes + content.len > spool->max_bytes &&
	       spool->files.len > spool->lent_count) {
		remove_files(spool, spool->lent_count, 1);
		note_loss(spool, is_full());
	}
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

void spool_add(struct spool *spool, struct span parcel)
{
	CLEANUP(buffer_deinit) struct buffer packed = {0};
	compression_add_gzip(&packed, parcel);
	pthread_mutex_lock(&spool->lock);
	struct error *err = write_file(spool, buffer_span(&packed));
	if (err)
		note_loss(spool, err);
	pthread_mutex_unlock(&spool->lock);
}

static struct error *read_parcel(int fd, struct buffer *parcel)
{
	CLEANUP(blob_deinit) struct blob packed = {0};
	CLEANUP(blob_deinit) struct blob plain = {0};
	TRY(blob_read_fd(&packed, fd, UINT64_MAX));
	if (compression_is_packed(packed.bytes))
		TRY(compression_unpack(packed.bytes, INT64_MAX, &plain));
	buffer_add(parcel, plain.bytes);
	return parcel->len ? NULL : error_new("it is damaged");
}

// Lends the next file, or gives it up.
static struct error *try_next_file(struct spool *spool, struct buffer *parcel)
{
	const char *path = spool->files.items[spool->lent_count].path;
	CLEANUP(file_closep) int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	int failure = fd < 0 ? errno : 0;
	if (failure == EMFILE || failure == ENFILE)
		return error_errno(failure, "%s", path);
	if (failure != ENOENT) { // Else another collector with this spool has stored it.
		struct error *err =
			failure ? error_errno(failure, "cannot open it") : read_parcel(fd, parcel);
		if (err)
			note_loss(spool, error_wrap(err, "%s", path));
	}
	if (parcel->len)
		spool->lent_count++;
	else
		remove_files(spool, spool->lent_count, 1);
	return NULL;
}

struct error *spool_lend(struct spool *spool, struct buffer *parcel)
{
	struct error *err = NULL;
	parcel->len = 0;
	pthread_mutex_lock(&spool->lock);
	while (!err && !parcel->len && spool->lent_count < spool->files.len)
		err = try_next_file(spool, parcel);
	pthread_mutex_unlock(&spool->lock);
	return err;
}

void spool_settle(struct spool *spool, bool were_stored)
{
	pthread_mutex_lock(&spool->lock);
	remove_files(spool, 0, were_stored ? spool->lent_count : 0);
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

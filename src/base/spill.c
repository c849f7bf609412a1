#include "base/spill.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_HELD_BYTES = 64 << 20, WRITE_BYTES = 2 << 20 };

void spill_deinit(struct spill *spill)
{
	buffer_deinit(&spill->held);
	file_closep(&spill->fd);
}

bool spill_is_text(struct span start)
{
	start = span_head(start, 4096);
	for (size_t i = 0; i < start.len; i++)
		if ((uint8_t)start.data[i] < '\t')
			return false;
	return true;
}

static struct error *take_back(struct spill *spill)
{
	CLEANUP(buffer_deinit) struct buffer all = {0};
	buffer_reserve(&all, spill->written + spill->held.len);
	while (all.len < spill->written) {
		ssize_t got = pread(spill->fd, all.data + all.len, spill->written - all.len,
				    (off_t)all.len);
		if (got <= 0)
			return error_errno(got ? errno : EIO, "cannot read its copy in %s",
					   file_scratch_folder());
		all.len += (size_t)got;
	}
	buffer_add(&all, buffer_span(&spill->held));
	spill_deinit(spill);
	*spill = (struct spill){all, -1, .stays_in_memory = true};
	all = (struct buffer){0};
	return NULL;
}

static struct error *write_held(struct spill *spill)
{
	if (file_write_all(spill->fd, buffer_span(&spill->held)) != 0)
		return take_back(spill);
	spill->written += spill->held.len;
	if (spill->held.len >= MOST_HELD_BYTES)
		buffer_deinit(&spill->held);
	spill->held.len = 0;
	return NULL;
}

struct error *spill_step(struct spill *spill, uint64_t max_bytes)
{
	if (spill->written + spill->held.len > max_bytes)
		return blob_too_large(max_bytes);
	if (spill->fd < 0 && !spill->stays_in_memory && spill->held.len >= MOST_HELD_BYTES) {
		spill->fd = spill_is_text(buffer_span(&spill->held)) ? file_open_scratch() : -1;
		spill->stays_in_memory = spill->fd < 0;
	}
	return spill->fd >= 0 && spill->held.len >= WRITE_BYTES ? write_held(spill) : NULL;
}

struct error *spill_finish(struct spill *spill, struct blob *blob_out)
{
	if (spill->fd >= 0)
		TRY(write_held(spill));
	if (spill->fd >= 0) {
		lseek(spill->fd, 0, SEEK_SET);
		return blob_read_fd(blob_out, spill->fd, UINT64_MAX);
	}
	*blob_out = (struct blob){.bytes.len = spill->held.len};
	blob_out->bytes.data = buffer_take_string(&spill->held);
	return NULL;
}

struct error *spill_read_fd(struct blob *blob, int fd, uint64_t max_bytes)
{
	struct stat status;
	if (fstat(fd, &status) != 0 || S_ISREG(status.st_mode))
		return blob_read_fd(blob, fd, max_bytes);
	CLEANUP(spill_deinit) struct spill spill = {.fd = -1};
	for (bool is_at_end = false; !is_at_end;) {
		buffer_reserve(&spill.held, FILE_READ_BYTES);
		TRY(file_read_some(fd, &spill.held, &is_at_end));
		TRY(spill_step(&spill, max_bytes));
	}
	return spill_finish(&spill, blob);
}

#include "store/sqlite/reserve.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"

enum { RESERVE_BYTES = 1 << 20 };

// Some file systems report no size at all.
static bool has_room(const char *store, uint64_t bytes)
{
	struct statvfs disk;
	return statvfs(store, &disk) != 0 || disk.f_blocks == 0 ||
	       (geteuid() == 0 ? disk.f_bfree : disk.f_bavail) * disk.f_frsize >= bytes;
}

void reserve_keep(const char *store)
{
	struct stat status;
	if (stat(store, &status) != 0 || status.st_size < RESERVE_BYTES ||
	    !has_room(store, 2 * (uint64_t)RESERVE_BYTES))
		return;
	AUTO_FREE char *path = memory_printf("%s-reserve", store);
	CLEANUP(file_closep) int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd >= 0 && posix_fallocate(fd, 0, RESERVE_BYTES) != 0)
		unlink(path);
}

void reserve_release_if_full(const char *store)
{
	AUTO_FREE char *path = memory_printf("%s-reserve", store);
	if (!has_room(store, RESERVE_BYTES))
		unlink(path);
}

struct error *reserve_check_room(const char *store, uint64_t bytes)
{
	return has_room(store, bytes) ? NULL : error_errno(ENOSPC, "cannot write");
}

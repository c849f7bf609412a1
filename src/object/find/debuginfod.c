#include "object/find/debuginfod.h"

#include <elfutils/debuginfod.h>
#include <errno.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/library.h"
#include "base/thread.h"

// Debug files can be gigabytes, so by default it is mostly silence that ends a download.
enum { DEFAULT_TIMEOUT_SECONDS = 600, DEFAULT_SILENCE_SECONDS = 15 };

#define PROGRESS_PERIOD (100 * NANOS_PER_MILLI)
#define TIME_TO_CLEAN_UP (1500 * NANOS_PER_MILLI) // The library asks once a second whether to stop.

struct functions {
	LIBRARY_FUNCTION(debuginfod_begin);
	LIBRARY_FUNCTION(debuginfod_end);
	LIBRARY_FUNCTION(debuginfod_find_debuginfo);
	LIBRARY_FUNCTION(debuginfod_find_executable);
	LIBRARY_FUNCTION(debuginfod_set_progressfn);
	LIBRARY_FUNCTION(debuginfod_set_user_data);
	LIBRARY_FUNCTION(debuginfod_get_user_data);
	LIBRARY_FUNCTION(debuginfod_get_url);
};

static struct functions call;

static const struct library_symbol symbols[] = {
	LIBRARY_SYMBOL(struct functions, debuginfod_begin),
	LIBRARY_SYMBOL(struct functions, debuginfod_end),
	LIBRARY_SYMBOL(struct functions, debuginfod_find_debuginfo),
	LIBRARY_SYMBOL(struct functions, debuginfod_find_executable),
	LIBRARY_SYMBOL(struct functions, debuginfod_set_progressfn),
	LIBRARY_SYMBOL(struct functions, debuginfod_set_user_data),
	LIBRARY_SYMBOL(struct functions, debuginfod_get_user_data),
	LIBRARY_SYMBOL(struct functions, debuginfod_get_url),
};

static const struct library library = {
	.files = (const char *const[]){"libdebuginfod.so.1", NULL},
	.package = "libdebuginfod1",
	.symbols = symbols,
	.symbol_count = ARRAY_LEN(symbols),
};

// As debuginfod-client-config(7) says. The caller frees the result.
static char *cache_folder(void)
{
	const char *given = getenv("DEBUGINFOD_CACHE_PATH"), *caches = getenv("XDG_CACHE_HOME");
	const char *home = span_of(getenv("HOME")).data;
	AUTO_FREE char *old = memory_printf("%s/.debuginfod_client_cache", home);
	return given			? memory_string(given)
	       : access(old, F_OK) == 0 ? TAKE(old)
	       : caches			? memory_printf("%s/debuginfod_client", caches)
					: memory_printf("%s/.cache/debuginfod_client", home);
}

// The library keeps a time-out as a miss, and a login page as the file. Either would spoil the
// next try.
static void forget(enum debuginfod_kind kind, const char *build_id, bool is_bad_file)
{
	AUTO_FREE char *folder = cache_folder();
	AUTO_FREE char *path =
		memory_printf("%s/%s/%s", folder, build_id,
			      kind == DEBUGINFOD_DEBUG_FILE ? "debuginfo" : "executable");
	struct stat status;
	if (is_bad_file || (stat(path, &status) == 0 && status.st_size == 0))
		unlink(path);
}

// It runs on a thread of its own, which can be left behind: some versions of the library make no
// progress call, and so cannot be stopped, until a server has answered.
struct download {
	enum debuginfod_kind kind;
	char *build_id;
	atomic_long received, total;
	atomic_bool is_late;
	atomic_int owners;
	int fd; // Or the negated errno.
	char *path;
};

static void download_release(struct download **download)
{
	if (--(*download)->owners)
		return;
	file_closep(&(*download)->fd);
	free((*download)->build_id);
	free((*download)->path);
	free(*download);
}

static int on_progress(debuginfod_client *client, long received, long total)
{
	struct download *download = call.debuginfod_get_user_data(client);
	// Until a server answers there is no URL, and `received` counts the rounds of waiting.
	download->received = call.debuginfod_get_url(client) ? received : 0;
	download->total = total;
	return download->is_late;
}

static void *run_download(void *context)
{
	CLEANUP(download_release) struct download *download = context;
	debuginfod_client *client = call.debuginfod_begin();
	if (!client)
		return NULL;
	call.debuginfod_set_user_data(client, download);
	call.debuginfod_set_progressfn(client, on_progress);
	download->fd = (download->kind == DEBUGINFOD_DEBUG_FILE ? call.debuginfod_find_debuginfo
								: call.debuginfod_find_executable)(
		client, (const unsigned char *)download->build_id, 0, &download->path);
	call.debuginfod_end(client);
	if (download->fd < 0 && (download->fd != -ENOENT || download->is_late))
		forget(download->kind, download->build_id, false);
	return NULL;
}

// Returns whether the thread ended in time.
static bool await_download(pthread_t thread, struct download *download,
			   const struct debuginfod *servers)
{
	bool has_timeout = servers->timeout_seconds > 0;
	int64_t seconds =
		has_timeout ? MIN(servers->timeout_seconds, INT32_MAX) : DEFAULT_TIMEOUT_SECONDS;
	int64_t max_silence = (has_timeout ? seconds : DEFAULT_SILENCE_SECONDS) * NANOS_PER_SECOND;
	int64_t last_news = clock_monotonic(), deadline = last_news + seconds * NANOS_PER_SECOND;
	for (long seen = 0; !thread_join_within(thread, PROGRESS_PERIOD);) {
		int64_t now = clock_monotonic();
		long received = download->received, total = download->total;
		last_news = received != seen ? now : last_news;
		seen = received;
		if (now > deadline || now - last_news > max_silence)
			return false;
		diag_progress(servers->diag, total > 0 ? (double)received / (double)total : -1,
			      "Downloading symbols for build id %s", download->build_id);
	}
	return true;
}

// Leaves the descriptor negative if no server has the file.
static struct error *download_file(const struct debuginfod *servers, enum debuginfod_kind kind,
				   const char *build_id, int *fd_out, char **path_out)
{
	TRY(library_load(&library, &call));
	CLEANUP(download_release) struct download *download = NEW(struct download);
	*download = (struct download){kind, memory_string(build_id), .owners = 2, .fd = -ENOMEM};
	pthread_t thread;
	int failure = pthread_create(&thread, NULL, run_download, download);
	if (failure) {
		download->owners--;
		return error_errno(failure, "cannot start a thread");
	}
	download->is_late = !await_download(thread, download, servers);
	diag_progress_end(servers->diag);
	if (download->is_late) {
		bool has_ended = thread_join_within(thread, TIME_TO_CLEAN_UP);
		if (!has_ended)
			pthread_detach(thread);
		if (!has_ended || download->fd < 0)
			return error_new("timed out; -timeout=SECONDS allows longer");
	}
	*fd_out = download->fd;
	download->fd = -1;
	*path_out = TAKE(download->path);
	return *fd_out < 0 && *fd_out != -ENOENT ? error_errno(-*fd_out, "download failed") : NULL;
}

bool debuginfod_is_set_up(void)
{
	return span_trim(span_of(getenv("DEBUGINFOD_URLS"))).len > 0;
}

static bool is_build_id(const char *text)
{
	size_t len = strlen(text);
	return len >= 4 && len <= 128 && len % 2 == 0 && strspn(text, "0123456789abcdef") == len;
}

struct elf_file *debuginfod_fetch(struct debuginfod *servers, enum debuginfod_kind kind,
				  const char *build_id)
{
	if (!servers || servers->has_failed || !is_build_id(build_id) || !debuginfod_is_set_up())
		return NULL;
	CLEANUP(file_closep) int fd = -1;
	AUTO_FREE char *path = NULL;
	CLEANUP(elf_file_closep) struct elf_file *file = NULL;
	CLEANUP(error_destroyp)
	struct error *err = download_file(servers, kind, build_id, &fd, &path);
	servers->has_failed = err != NULL;
	if (fd >= 0)
		err = error_wrap(elf_file_open_fd(fd, path, &file), "%s", path);
	if (file && !elf_file_has_build_id(file, build_id))
		err = error_new("%s: the server sent another build", path);
	if (!err)
		return TAKE(file);
	if (fd >= 0)
		forget(kind, build_id, true);
	// The URLs are left out, since they may hold credentials.
	diag_warn(servers->diag, "debuginfod (DEBUGINFOD_URLS): build id %s: %s", build_id,
		  error_message(err));
	return NULL;
}

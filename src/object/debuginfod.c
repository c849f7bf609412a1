#include "object/debuginfod.h"

#include <elfutils/debuginfod.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/library.h"

// Debug files can be gigabytes, so by default it is mostly silence that ends a download.
enum { DEFAULT_TIMEOUT_SECONDS = 600, DEFAULT_SILENCE_SECONDS = 15 };

struct functions {
	LIBRARY_FUNCTION(debuginfod_begin);
	LIBRARY_FUNCTION(debuginfod_end);
	LIBRARY_FUNCTION(debuginfod_find_debuginfo);
	LIBRARY_FUNCTION(debuginfod_find_executable);
	LIBRARY_FUNCTION(debuginfod_set_progressfn);
	LIBRARY_FUNCTION(debuginfod_set_user_data);
	LIBRARY_FUNCTION(debuginfod_get_user_data);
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
};

static const struct library library = {
	.files = (const char *const[]){"libdebuginfod.so.1", NULL},
	.package = "libdebuginfod1",
	.symbols = symbols,
	.symbol_count = ARRAY_LEN(symbols),
};

struct download {
	struct diag *diag;
	const char *build_id;
	int64_t deadline, max_silence, last_news;
	long received;
	bool is_late;
};

static int on_progress(debuginfod_client *client, long received, long total)
{
	struct download *download = call.debuginfod_get_user_data(client);
	int64_t now = clock_monotonic();
	// Until a server answers, `received` counts the library's rounds of waiting.
	if (total > 0 && received != download->received) {
		download->received = received;
		download->last_news = now;
	}
	diag_progress(download->diag, total > 0 ? (double)received / (double)total : -1,
		      "Downloading symbols for build id %s", download->build_id);
	download->is_late =
		now > download->deadline || now - download->last_news > download->max_silence;
	return download->is_late;
}

// Leaves the descriptor negative if no server has the file.
static struct error *download_file(const struct debuginfod *servers, enum debuginfod_kind kind,
				   const char *build_id, int *fd_out, char **path_out)
{
	TRY(library_load(&library, &call));
	debuginfod_client *client = call.debuginfod_begin();
	if (!client)
		return error_new("cannot start the client");

	bool has_timeout = servers->timeout_seconds > 0;
	int64_t seconds =
		has_timeout ? MIN(servers->timeout_seconds, INT32_MAX) : DEFAULT_TIMEOUT_SECONDS;
	struct download download = {
		.diag = servers->diag,
		.build_id = build_id,
		.last_news = clock_monotonic(),
		.deadline = clock_monotonic() + seconds * NANOS_PER_SECOND,
		.max_silence = (has_timeout ? seconds : DEFAULT_SILENCE_SECONDS) * NANOS_PER_SECOND,
	};
	call.debuginfod_set_user_data(client, &download);
	call.debuginfod_set_progressfn(client, on_progress);
	*fd_out = (kind == DEBUGINFOD_DEBUG_FILE ? call.debuginfod_find_debuginfo
						 : call.debuginfod_find_executable)(
		client, (const unsigned char *)build_id, 0, path_out);
	call.debuginfod_end(client);
	diag_progress_end(servers->diag);

	if (*fd_out < 0 && download.is_late)
		return error_new("timed out; -timeout=SECONDS allows longer");
	return *fd_out < 0 && *fd_out != -ENOENT ? error_errno(-*fd_out, "download failed") : NULL;
}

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
	forget(kind, build_id, fd >= 0);
	// The URLs are left out, since they may hold credentials.
	diag_warn(servers->diag, "debuginfod (DEBUGINFOD_URLS): build id %s: %s", build_id,
		  error_message(err));
	return NULL;
}

#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/utf8.h"

enum { MAX_NUMBERED_FILES = 1000000, MAX_LINKS = 40 };

static void drain(struct buffer *buffer)
{
	struct output *output = (struct output *)buffer;
	struct span bytes = buffer_span(buffer);
	if (output->is_text && (output->is_paged || isatty(output->fd))) {
		utf8_add_printable(&output->escaped, bytes);
		bytes = buffer_span(&output->escaped);
	}
	if (output->begin)
		TAKE(output->begin)(output, bytes);
	if (!output->failure)
		output->failure = file_write_all(output->fd, bytes);
	buffer->len = output->escaped.len = 0;
}

bool output_is_colour_wanted(void)
{
	struct span terminal = span_of(getenv("TERM"));
	return terminal.len && !span_is(terminal, "dumb") && !span_of(getenv("NO_COLOR")).len;
}

void output_set_style(struct buffer *buffer, enum style style)
{
	static const char *const codes[] = {
		[STYLE_PLAIN] = "\033[m",      [STYLE_STRONG] = "\033[1m",
		[STYLE_FAINT] = "\033[2m",     [STYLE_ALARM] = "\033[1;31m",
		[STYLE_OWN_CODE] = "\033[36m",
	};
	struct output *output = (struct output *)buffer;
	if (buffer->drain != drain || !output->has_colour)
		return;
	utf8_add_printable(&output->escaped, buffer_span(buffer));
	buffer->len = 0;
	buffer_add_string(&output->escaped, codes[style]);
	if (output->escaped.len >= buffer->cap)
		drain(buffer);
}

void output_open_fd(struct output *output, int fd, const char *name)
{
	*output = (struct output){.buffer.drain = drain, .fd = fd, .name = memory_string(name)};
}

static char *draft_path_in(struct span folder)
{
	return memory_printf("%.*s/.stacktop-%d-%llx", SPAN_ARG(folder), gettid(),
			     (long long)clock_wall());
}

// Where a chain of symbolic links ends, whether or not a file is there.
static char *link_target(const char *path)
{
	char *current = memory_string(path);
	char target[PATH_MAX];
	ssize_t len;
	for (int i = 0; i < MAX_LINKS && (len = readlink(current, target, sizeof(target))) > 0;
	     i++) {
		AUTO_FREE char *link = current;
		current = target[0] == '/'
				  ? span_to_string((struct span){target, (size_t)len})
				  : memory_printf("%.*s/%.*s", SPAN_ARG(path_folder(span_of(link))),
						  (int)len, target);
	}
	return current;
}

// A file without a name leaves nothing behind, however the program ends.
static int open_draft(struct output *output)
{
	AUTO_FREE char *folder = span_to_string(path_folder(span_of(output->final_path)));
	bool can_link = access("/proc/self/fd", X_OK) == 0;
	int fd = can_link ? open(folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666) : -1;
	if (fd >= 0)
		return fd;
	AUTO_FREE char *draft_path = draft_path_in(span_of(folder));
	fd = open(draft_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (fd >= 0)
		output->draft_path = TAKE(draft_path);
	return fd;
}

// Such as /dev/stdout: whoever opened that file would not see a replacement.
static bool names_descriptor(const char *path)
{
	struct span text = span_of(path);
	return span_starts_with(text, "/dev/std") || span_starts_with(text, "/dev/fd/") ||
	       span_starts_with(text, "/proc/");
}

struct error *output_open_path(struct output *output, const char *path)
{
	output_open_fd(output, -1, path);
	output->owns_fd = true;
	struct stat old;
	bool exists = stat(path, &old) == 0;
	if (exists && (!S_ISREG(old.st_mode) || names_descriptor(path))) {
		output->fd = open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
	} else if (exists ? access(path, W_OK) == 0 : errno == ENOENT) {
		output->final_path = link_target(path);
		output->fd = open_draft(output);
		if (output->fd >= 0 && exists)
			fchmod(output->fd, old.st_mode & 0777);
	}
	return output->fd < 0 ? error_errno(errno, "cannot write %s", path) : NULL;
}

struct error *output_check_path(const char *path)
{
	// Opening a FIFO would wait for its reader, and closing it would send that away.
	struct stat status;
	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
		return NULL;
	CLEANUP(output_deinit) struct output output = {0};
	return output_open_path(&output, path);
}

// Returns 0, or the errno of the failure.
static int publish(struct output *output)
{
	if (!output->draft_path) {
		AUTO_FREE char *self = memory_printf("/proc/self/fd/%d", output->fd);
		AUTO_FREE char *draft = draft_path_in(path_folder(span_of(output->final_path)));
		if (linkat(AT_FDCWD, self, AT_FDCWD, draft, AT_SYMLINK_FOLLOW) != 0)
			return errno;
		output->draft_path = TAKE(draft);
	}
	// Network file systems report a failed write only here.
	int closed = close(output->fd);
	output->fd = -1;
	if (closed != 0 || rename(output->draft_path, output->final_path) != 0)
		return errno;
	free(TAKE(output->draft_path));
	return 0;
}

struct error *output_commit(struct output *output)
{
	drain(&output->buffer);
	if (!output->failure && output->final_path)
		output->failure = publish(output);
	return output->failure ? error_errno(output->failure, "cannot write %s", output->name)
			       : NULL;
}

void output_deinit(struct output *output)
{
	if (output->owns_fd)
		file_closep(&output->fd);
	if (output->draft_path)
		unlink(output->draft_path);
	buffer_deinit(&output->buffer);
	buffer_deinit(&output->escaped);
	free(output->name);
	free(output->final_path);
	free(output->draft_path);
	*output = (struct output){0};
}

struct error *output_write_file(const char *path, struct span content)
{
	CLEANUP(output_deinit) struct output output = {0};
	TRY(output_open_path(&output, path));
	output.failure = file_write_all(output.fd, content);
	return output_commit(&output);
}

struct error *output_claim_numbered(const char *prefix, const char *suffix, char **path_out)
{
	for (int number = 1; number < MAX_NUMBERED_FILES; number++) {
		AUTO_FREE char *path = memory_printf("%s%03d%s", prefix, number, suffix);
		int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
		if (fd >= 0) {
			close(fd);
			*path_out = TAKE(path);
			return NULL;
		}
		if (errno != EEXIST)
			return error_errno(errno, "cannot write %s", path);
	}
	return error_new("no free file name of the form %sNNN%s", prefix, suffix);
}

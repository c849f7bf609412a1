#include "target/command_line.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"

enum { MAX_RAW_BYTES = 16 << 10, MAX_BYTES = 256, MAX_LOOKUPS = 128 };

struct description {
	pid_t pid;
	struct buffer *out;
	int lookups;
	bool is_full;
};

void command_line_read(pid_t pid, struct buffer *raw)
{
	char path[32];
	snprintf(path, sizeof(path), "/proc/%d/cmdline", pid);
	CLEANUP(file_closep) int fd = open(path, O_RDONLY | O_CLOEXEC);
	raw->len = 0;
	ssize_t len = fd < 0 ? 0 : read(fd, buffer_reserve(raw, MAX_RAW_BYTES), MAX_RAW_BYTES);
	raw->len = (size_t)MAX(len, 0);
}

static bool names_file(struct description *to, struct span word)
{
	if (!word.len || word.data[0] == '-' || ++to->lookups > MAX_LOOKUPS)
		return false;
	AUTO_FREE char *path = memory_printf("/proc/%d/%s/%.*s", to->pid,
					     word.data[0] == '/' ? "root" : "cwd", SPAN_ARG(word));
	struct statx status;
	return statx(AT_FDCWD, path, AT_NO_AUTOMOUNT | AT_STATX_DONT_SYNC, STATX_TYPE, &status) ==
		       0 &&
	       S_ISREG(status.stx_mode);
}

static void add_word(struct description *to, struct span word)
{
	if (to->is_full || !word.len)
		return;
	to->is_full = to->out->len + word.len > MAX_BYTES;
	buffer_add_string(to->out, to->out->len ? " " : "");
	buffer_add(to->out, to->is_full ? SPAN("...") : word);
}

static struct span take_until(struct span *rest, char separator)
{
	const char *end = rest->len ? memchr(rest->data, separator, rest->len) : NULL;
	struct span word = span_head(*rest, end ? (size_t)(end - rest->data) : rest->len);
	*rest = span_skip(*rest, word.len + (end != NULL));
	return word;
}

static bool looks_like_argument(struct span word)
{
	return span_starts_with(word, "-") || memchr(word.data, '=', word.len) ||
	       memmem(word.data, word.len, "://", 3);
}

// Some programs take their whole command line as their title, or put it after one.
static void add_title(struct description *to, struct span title)
{
	struct span word = take_until(&title, ' ');
	bool is_in_arguments = span_starts_with(word, "/") || span_starts_with(word, ".");
	add_word(to, is_in_arguments || !title.len ? path_base(word) : word);
	while (title.len) {
		word = take_until(&title, ' ');
		is_in_arguments |= looks_like_argument(word);
		if (!is_in_arguments || names_file(to, word))
			add_word(to, word);
	}
}

void command_line_describe(pid_t pid, struct span raw, struct buffer *out)
{
	struct description to = {pid, out};
	struct span first = take_until(&raw, '\0');
	if (first.len && memchr(first.data, ' ', first.len) && !names_file(&to, first))
		add_title(&to, first);
	else if (first.len)
		add_word(&to, path_base(first));
	while (raw.len && !to.is_full) {
		struct span word = take_until(&raw, '\0');
		if (names_file(&to, word))
			add_word(&to, word);
	}
}

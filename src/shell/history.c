#include "shell/history.h"

#include <errno.h>
#include <fcntl.h>

#include "base/output.h"
#include "base/path.h"

// The caller frees the result, which may be NULL.
static char *history_path(void)
{
	const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
	if (state && state[0] == '/')
		return memory_printf("%s/stacktop/history", state);
	return home && *home ? memory_printf("%s/.local/state/stacktop/history", home) : NULL;
}

static struct span last_lines(struct span text, size_t count)
{
	size_t start = text.len;
	for (size_t ends = 0; start; start--)
		if (text.data[start - 1] == '\n' && ends++ == count)
			break;
	return span_skip(text, start);
}

string_vec history_read(void)
{
	string_vec lines = {0};
	AUTO_FREE char *path = history_path();
	CLEANUP(blob_deinit) struct blob file = {0};
	if (path)
		error_destroy(blob_read_regular(&file, path));

	struct span rest = last_lines(file.bytes, HISTORY_LINES);
	if (rest.len < file.bytes.len / 2)
		error_destroy(output_write_file(path, rest)); // If this fails, it only stays long.
	for (struct span line; span_next_line(&rest, &line);)
		vec_push(&lines, span_to_string(line));
	return lines;
}

struct error *history_append(struct span line)
{
	AUTO_FREE char *path = history_path();
	if (!path)
		return NULL;
	AUTO_FREE char *folder = span_to_string(path_folder(span_of(path)));
	TRY(error_wrap(file_make_folders(folder, 0700), "%s", folder));
	CLEANUP(file_closep)
	int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_CLOEXEC, 0600);
	AUTO_FREE char *text = memory_printf("%.*s\n", SPAN_ARG(line));
	int failure = fd < 0 ? errno : file_write_all(fd, span_of(text));
	return failure ? error_errno(failure, "%s", path) : NULL;
}

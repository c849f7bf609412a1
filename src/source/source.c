#include "source/source.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/spill.h"
#include "codec/gzip_text.h"
#include "format/reader_table.h"
#include "source/core_file.h"
#include "source/missing_file.h"
#include "source/pid.h"
#include "source/stored.h"
#include "source/url.h"
#include "target/core/unpack.h"

static bool is_standard_input(const char *name)
{
	return strcmp(name, "-") == 0;
}

static bool is_file(const char *name)
{
	return is_standard_input(name) || access(name, F_OK) == 0;
}

// The user named it, so it may be a pipe or a device.
static struct error *load_file(const char *name, const struct source_settings *settings,
			       struct profile *profile, struct diag *diag)
{
	CLEANUP(file_closep)
	int fd = is_standard_input(name) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
					 : open(name, O_RDONLY | O_NOCTTY | O_CLOEXEC);
	if (fd < 0)
		return errno == ENOENT ? missing_file_error(name)
				       : error_errno(errno, "cannot open it");
	CLEANUP(blob_deinit) struct blob content = {0};
	TRY(spill_read_fd(&content, fd, core_file_limit(fd, settings->max_input)));
	if (core_recognizes(content.bytes))
		return core_file_load(&content, settings, profile, diag);
	TRY(gzip_text_unpack(&content, settings->max_input));
	return reader_read_any(content, settings->max_input, profile, diag);
}

static char *display_file_name(const char *name)
{
	if (missing_file_is_like_url(name) && !is_file(name))
		return url_source.display_name(name);
	return memory_string(is_standard_input(name) ? "standard input" : name);
}

static const struct source_kind file_source = {.load = load_file,
					       .display_name = display_file_name};

static const struct source_kind *const kinds[] = {&pid_source, &store_source, &url_source};

// It is asked often for each of many files, so the disk is only asked about a name in doubt.
const struct source_kind *source_kind_of(const char *name)
{
	for (size_t i = 0; i < ARRAY_LEN(kinds); i++)
		if (kinds[i]->recognizes(name))
			return is_file(name) ? &file_source : kinds[i];
	return &file_source;
}

char *source_display_name(const char *name)
{
	const struct source_kind *kind = source_kind_of(name);
	return kind->display_name ? kind->display_name(name) : memory_string(name);
}

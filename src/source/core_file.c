#include "source/core_file.h"

#include <unistd.h>

#include "sampler/look/core_look.h"
#include "sampler/sampler.h"
#include "source/pid.h"
#include "symbolize/symbolize.h"
#include "target/core/unpack.h"

uint64_t core_file_limit(int fd, uint64_t max_input)
{
	enum { HEAD_BYTES = 256 << 10 }; // More than a block of zstd.
	struct stat status;
	if (fstat(fd, &status) != 0 || (uint64_t)status.st_size <= max_input)
		return max_input;
	AUTO_FREE char *head = memory_array(HEAD_BYTES, 1);
	ssize_t len = pread(fd, head, HEAD_BYTES, 0);
	return len > 0 && core_recognizes((struct span){head, (size_t)len}) ? UINT64_MAX
									    : max_input;
}

struct error *core_file_load(struct blob *content, const struct source_settings *settings,
			     struct profile *profile, struct diag *diag)
{
	TRY(core_unpack(content, settings->max_input));
	struct debuginfod servers = {diag, settings->timeout_seconds};
	struct core_search search = {settings->binaries,
				     symbolize_may_download(settings->symbolize) ? &servers : NULL};
	CLEANUP(core_deinit) struct core core = {0};
	TRY(core_init(&core, content->bytes, search));
	CLEANUP(recording_deinit) struct recording recording = {0};
	look_at_core(&core, settings->native, profile, diag, &recording);
	return pid_name_passing_files(profile, settings, diag);
}

#include "cores.h"

#include "sampler/look/core_look.h"
#include "sampler/sampler.h"
#include "target/core/unpack.h"

enum { MAX_UNPACKED = 1 << 20 };

static struct error *read_core(struct blob *content)
{
	TRY(core_unpack(content, MAX_UNPACKED));
	CLEANUP(core_deinit) struct core core = {0};
	TRY(core_init(&core, content->bytes, (struct core_search){0}));
	CLEANUP(profile_destroyp) struct profile *profile = profile_create();
	CLEANUP(diag_deinit) struct diag diag = {0};
	CLEANUP(recording_deinit) struct recording recording = {0};
	look_at_core(&core, false, profile, &diag, &recording);
	return NULL;
}

void fuzz_core(struct span input)
{
	if (!core_recognizes(input))
		return;
	// Of the exact size, so that AddressSanitizer sees a read past the end.
	char *copy = memcpy(memory_array(input.len, 1), input.data, input.len);
	CLEANUP(blob_deinit) struct blob content = {{copy, input.len}};
	error_destroy(read_core(&content));
}

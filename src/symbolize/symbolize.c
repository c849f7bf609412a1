#include "symbolize/symbolize.h"

#include "base/file.h"

struct error *symbolize_profile(UNUSED struct profile *profile,
				UNUSED const struct symbolize_settings *settings,
				UNUSED struct diag *diag)
{
	return NULL;
}

bool symbolize_is_binary(const char *path)
{
	CLEANUP(blob_deinit) struct blob file = {0};
	CLEANUP(error_destroyp) struct error *err = blob_read_regular(&file, path);
	return !err && span_starts_with(file.bytes, "\177ELF");
}

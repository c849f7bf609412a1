#include "driver/saved_copy.h"

#include <unistd.h>

#include "base/file.h"
#include "base/output.h"
#include "base/path.h"
#include "format/pprof/proto.h"

enum { MAX_PART_BYTES = 64, MAX_NAME_BYTES = 160 };

// The parts come from the profile, so they must not lead to another folder.
static void add_name_part(struct buffer *name, struct span part)
{
	if (name->len > MAX_NAME_BYTES)
		return;
	for (size_t i = 0; i < MIN(part.len, MAX_PART_BYTES); i++) {
		char c = part.data[i];
		buffer_add_char(name, c == '/' || (uint8_t)c < ' ' ? '_' : c);
	}
	buffer_add_char(name, '.');
}

static struct error *save_in(const char *folder, const char *name, struct span content,
			     struct diag *diag)
{
	TRY(error_wrap(file_make_folders(folder, 0755), "%s", folder));
	AUTO_FREE char *prefix = memory_printf("%s/%s", folder, name);
	AUTO_FREE char *path = NULL;
	TRY(output_claim_numbered(prefix, ".pb.gz", &path));
	struct error *err = output_write_file(path, content);
	if (err)
		unlink(path);
	else
		diag_note(diag, "Saved profile in %s", path);
	return err;
}

void saved_copy_write(const struct profile *profile, struct diag *diag)
{
	CLEANUP(buffer_deinit) struct buffer name = {0};
	add_name_part(&name, SPAN("pprof"));
	if (profile->mappings.len && profile->mappings.items->file)
		add_name_part(&name,
			      path_base(profile_text(profile, profile->mappings.items->file)));
	vec_for_each (type, &profile->sample_types)
		add_name_part(&name, profile_text(profile, type->type));
	CLEANUP(buffer_deinit) struct buffer content = {0};
	proto_write_gzip(profile, &content);

	const char *home = getenv("HOME");
	AUTO_FREE char *in_home = span_of(home).len ? memory_printf("%s/pprof", home) : NULL;
	const char *folders[] = {getenv("PPROF_TMPDIR"), in_home, file_temporary_folder()};
	for (size_t i = 0; i < ARRAY_LEN(folders); i++) {
		if (!span_of(folders[i]).len)
			continue;
		CLEANUP(error_destroyp)
		struct error *err =
			save_in(folders[i], buffer_string(&name), buffer_span(&content), diag);
		if (!err)
			return;
		diag_warn(diag, "cannot save a copy of the profile: %s", error_message(err));
	}
}

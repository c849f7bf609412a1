// Runs every fuzz target on each file in the folders given. It needs no libFuzzer.
#include <stdio.h>

#include "base/file.h"
#include "targets.h"

static struct error *replay_file(const char *path)
{
	CLEANUP(blob_deinit) struct blob file = {0};
	TRY(blob_read_regular(&file, path));
	// A block of the exact size lets AddressSanitizer see a read past the end.
	AUTO_FREE char *copy = memory_array(file.bytes.len, 1);
	memcpy(copy, file.bytes.data, file.bytes.len);
	CLEANUP(buffer_deinit) struct buffer names = {0};
	for (size_t target = 0; fuzz_target_name(target, &names); target++)
		fuzz_target_run(target, (struct span){copy, file.bytes.len});
	return NULL;
}

static struct error *replay_folder(const char *folder)
{
	CLEANUP(string_vec_deinit) string_vec paths = {0};
	TRY(file_list_folder(folder, &paths));
	vec_for_each (path, &paths) {
		fprintf(stderr, "%s\n", *path);
		TRY(replay_file(*path));
	}
	return paths.len ? NULL : error_new("no inputs");
}

int main(int count, char **arguments)
{
	for (int i = 1; i < count; i++) {
		CLEANUP(error_destroyp) struct error *err = replay_folder(arguments[i]);
		if (err) {
			fprintf(stderr, "%s: %s\n", arguments[i], error_message(err));
			return 1;
		}
	}
	return 0;
}

// libFuzzer's entry points. --target=NAME picks what to fuzz; without it the names are listed.
// libFuzzer itself ignores flags that start with two dashes.
#include <stdio.h>
#include <stdlib.h>

#include "targets.h"

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len);

static size_t target;

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
	struct span wanted = {0};
	for (int i = 1; i < *count; i++) {
		struct span argument = span_of((*arguments)[i]);
		if (span_strip_prefix(&argument, "--target="))
			wanted = argument;
	}
	CLEANUP(buffer_deinit) struct buffer name = {0};
	for (; fuzz_target_name(target, &name); target++, name.len = 0) {
		if (span_equal(buffer_span(&name), wanted))
			return 0;
		if (!wanted.len)
			puts(buffer_string(&name));
	}
	if (wanted.len)
		fprintf(stderr, "there is no target %.*s\n", SPAN_ARG(wanted));
	exit(wanted.len ? 2 : 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
	fuzz_target_run(target, (struct span){(const char *)data, len});
	return 0;
}

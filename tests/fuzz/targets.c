#include "targets.h"

#include <ctype.h>

#include "format/paste/unwrap.h"
#include "format/proto.h"
#include "stacks.h"

enum { MAX_UNPACKED = 1 << 20 };
enum { TARGET_ANY, TARGET_UNWIND, FIRST_READER };

bool fuzz_target_name(size_t target, struct buffer *out)
{
	const struct reader *reader =
		target >= FIRST_READER ? reader_at(target - FIRST_READER) : NULL;
	if (target >= FIRST_READER && !reader)
		return false;
	struct span name = span_of(reader ? reader->name : target == TARGET_ANY ? "any" : "unwind");
	if (!span_strip_prefix(&name, "a "))
		span_strip_prefix(&name, "an ");
	for (size_t i = 0; i < name.len; i++) {
		int c = (unsigned char)name.data[i];
		buffer_add_char(out, (char)(isalnum(c) ? tolower(c) : '-'));
	}
	return true;
}

static bool succeeded(struct error *err)
{
	error_destroy(err);
	return !err;
}

static bool read_with(const struct reader *reader, struct span input, struct profile *profile,
		      struct diag *diag)
{
	CLEANUP(text_deinit) struct text text = {input};
	struct site site;
	if (reader->heading.matches && !(locate_heading(&reader->heading, input, &site) &&
					 unwrap_dump(&text, &reader->heading, &site)))
		return false;
	if (reader->recognizes && !reader->recognizes(text.span))
		return false;
	return succeeded(reader->read(text.span, profile, diag));
}

// Writing follows every index, and reading back checks every id and count.
static void check_round_trip(const struct profile *profile, struct diag *diag)
{
	CLEANUP(buffer_deinit) struct buffer bytes = {0};
	CLEANUP(profile_destroyp) struct profile *copy = profile_create();
	proto_write(profile, &bytes);
	struct error *err = proto_reader.read(buffer_span(&bytes), copy, diag);
	if (err || copy->samples.len != profile->samples.len) {
		fprintf(stderr, "the profile does not survive writing: %s\n",
			err ? error_message(err) : "the number of samples changes");
		abort();
	}
}

void fuzz_target_run(size_t target, struct span input)
{
	if (target == TARGET_UNWIND) {
		fuzz_unwind(input);
		return;
	}
	CLEANUP(profile_destroyp) struct profile *profile = profile_create();
	CLEANUP(diag_deinit) struct diag diag = {0};
	if (target ? read_with(reader_at(target - FIRST_READER), input, profile, &diag)
		   : succeeded(reader_read_any(input, MAX_UNPACKED, profile, &diag)))
		check_round_trip(profile, &diag);
}

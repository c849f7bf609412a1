#include "readers.h"

#include "format/paste/unwrap.h"
#include "format/pprof/proto.h"
#include "format/reader_table.h"
#include "targets.h"

enum { MAX_UNPACKED = 1 << 20 };

static bool read_with(const struct reader *reader, struct span input, struct profile *profile,
		      struct diag *diag)
{
	CLEANUP(text_deinit) struct text text = {input};
	struct site site;
	bool has_heading = reader->heading.matches &&
			   locate_heading(&reader->heading, input, &site) &&
			   unwrap_dump(&text, &reader->heading, &site);
	if (reader->recognizes ? !reader->recognizes(text.span) : !has_heading)
		return false;
	return succeeded(reader_read(reader, (struct blob){text.span}, profile, diag));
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

void fuzz_reader(const struct reader *reader, struct span input)
{
	CLEANUP(profile_destroyp) struct profile *profile = profile_create();
	CLEANUP(diag_deinit) struct diag diag = {0};
	if (reader ? read_with(reader, input, profile, &diag)
		   : succeeded(reader_read_any((struct blob){input}, MAX_UNPACKED, profile, &diag)))
		check_round_trip(profile, &diag);
}

void fuzz_any_reader(struct span input)
{
	fuzz_reader(NULL, input);
}

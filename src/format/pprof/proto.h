// format/pprof/proto.h: profile.proto, the format of pprof.
#pragma once

#include "format/reader.h"

extern const struct reader proto_reader;

// Appends the profile's bytes. Strings that nothing refers to are left out.
void proto_write(const struct profile *profile, struct buffer *out);

// The same, as gzip, which is how profiles are saved.
void proto_write_gzip(const struct profile *profile, struct buffer *out);

#include "ingest/push.h"

#include <inttypes.h>
#include <strings.h>

#include "codec/compression.h"

void arrival_deinit(struct arrival *arrival)
{
	profile_destroy(arrival->profile);
	vec_deinit(&arrival->labels);
	vec_deinit(&arrival->counters);
}

struct error *push_too_large(struct push *push)
{
	push->is_too_large = true;
	return error_new("it holds more than %" PRIu64
			 " bytes; serve's -max_push=SIZE raises this limit",
			 push->max_bytes);
}

static struct error *unpack(struct push *push, uint64_t max_bytes, struct span *bytes,
			    struct blob *holder)
{
	CLEANUP(error_destroyp) struct error *err = compression_unpack(*bytes, max_bytes, holder);
	CLEANUP(error_destroyp) struct error *overflow = err ? blob_too_large(max_bytes) : NULL;
	if (err && strcmp(error_message(err), error_message(overflow)) == 0)
		return push_too_large(push);
	*bytes = holder->bytes;
	return TAKE(err);
}

struct error *push_decode_body(struct push *push, struct blob *holder)
{
	struct span encoding = push->content_encoding;
	if (!encoding.len || span_is(encoding, "identity") || !push->body.len)
		return NULL;
	if (!compression_is_packed(push->body))
		return error_new("the body has a Content-Encoding, but is neither gzip nor zstd");
	return unpack(push, push->max_bytes, &push->body, holder);
}

struct error *push_unpack(struct push *push, struct span *bytes, struct blob *holder)
{
	uint64_t room = push->max_bytes - push->profile_bytes;
	if (room && compression_is_packed(*bytes))
		TRY(unpack(push, room, bytes, holder));
	if (bytes->len > room)
		return push_too_large(push);
	push->profile_bytes += bytes->len;
	return NULL;
}

struct error *push_read(struct push *push, const struct reader *reader, struct span bytes,
			struct profile *profile)
{
	CLEANUP(blob_deinit) struct blob holder = {0};
	TRY(push_unpack(push, &bytes, &holder));
	if (bytes.len == 0)
		return NULL;
	if (!reader->recognizes(bytes))
		return error_new("expected %s", reader->name);
	CLEANUP(diag_deinit) struct diag unheard = {0};
	return error_wrap(reader_read(reader, (struct blob){bytes}, profile, &unheard),
			  "reading %s", reader->name);
}

bool push_has_type(const struct push *push, const char *type)
{
	struct span own =
		span_trim(span_head(push->content_type, span_find_char(push->content_type, ';')));
	return own.len == strlen(type) && strncasecmp(own.data, type, own.len) == 0;
}

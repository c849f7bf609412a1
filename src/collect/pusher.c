#include "collect/pusher.h"

#include "codec/compression.h"
#include "codec/json.h"
#include "codec/protobuf.h"
#include "collect/packed_profile.h"
#include "collect/push_protocol.h"
#include "net/http_client.h"
#include "net/url.h"

enum {
	FULL_BYTES = 4 << 20,
	FULL_COUNT = 1000,
	MAX_ANSWER_BYTES = 1 << 20,
	DEFAULT_TIMEOUT_SECONDS = 30
};

bool pusher_is_wanted(const char *location)
{
	struct span text = span_of(location);
	return span_starts_with(text, "http://") || span_starts_with(text, "https://") ||
	       span_starts_with(text, "https+insecure://");
}

struct error *pusher_init(struct pusher *pusher, const struct store_settings *settings,
			  const char *token)
{
	CLEANUP(url_deinit) struct url url = {0};
	TRY(error_wrap(url_parse(span_of(settings->location), &url), "-store"));
	if (url.credentials.len || url.query.len)
		return error_new(
			"-store: give the token in STACKTOP_PUSH_TOKEN or -push_token_file, "
			"where other users cannot see it");
	while (span_strip_suffix(&url.path, "/"))
		continue;
	AUTO_FREE char *root = url_to_string(&url);
	*pusher = (struct pusher){
		.url = memory_printf("%s" PUSH_PATH, root),
		.name = url_without_secrets(root),
		.authorization = token ? memory_printf("Authorization: Bearer %s", token) : NULL,
		.timeout_seconds = settings->timeout_seconds > 0
					   ? MIN(settings->timeout_seconds, INT32_MAX)
					   : DEFAULT_TIMEOUT_SECONDS,
	};
	// Headers and a socket are for the targets.
	const struct http_settings *http = settings->http;
	if (http)
		pusher->http = (struct http_settings){http->tls_cert, http->tls_key, http->tls_ca};
	return NULL;
}

void pusher_deinit(struct pusher *pusher)
{
	free(pusher->url);
	free(pusher->name);
	free(pusher->authorization);
	buffer_deinit(&pusher->body);
}

static void add_label(struct buffer *series, struct span name, struct span value)
{
	CLEANUP(buffer_deinit) struct buffer pair = {0};
	protobuf_add_bytes(&pair, PUSH_LABEL_NAME, name);
	protobuf_add_bytes(&pair, PUSH_LABEL_VALUE, value);
	protobuf_add_message(series, PUSH_SERIES_LABEL, &pair);
}

struct error *pusher_add(struct pusher *pusher, struct span packed)
{
	CLEANUP(unpacked_profile_deinit) struct unpacked_profile unpacked = {0};
	TRY(packed_profile_unpack(packed, &unpacked));
	CLEANUP(buffer_deinit) struct buffer series = {0}, sample = {0}, gzipped = {0};
	add_label(&series, SPAN(PUSH_DELTA_LABEL), SPAN("false"));
	vec_for_each (label, &unpacked.labels)
		add_label(&series, label->key, label->value);
	compression_add_gzip(&gzipped, unpacked.proto);
	protobuf_add_message(&sample, PUSH_SAMPLE_PROFILE, &gzipped);
	protobuf_add_message(&series, PUSH_SERIES_SAMPLE, &sample);
	protobuf_add_message(&pusher->body, PUSH_REQUEST_SERIES, &series);
	pusher->count++;
	pusher->unpacked_bytes += packed.len;
	return NULL;
}

bool pusher_is_full(const struct pusher *pusher)
{
	return pusher->unpacked_bytes >= FULL_BYTES || pusher->count >= FULL_COUNT;
}

void pusher_clear(struct pusher *pusher)
{
	buffer_deinit(&pusher->body);
	pusher->count = pusher->unpacked_bytes = 0;
}

// Only the protocol's own errors judge the profiles. A 400 may also come from a proxy, or from a
// port that wants TLS.
static struct error *explain(const struct http_response *response, enum refusal *refusal_out)
{
	CLEANUP(json_destroyp) struct json *answer = NULL;
	error_destroy(json_parse(buffer_span(&response->body), &answer));
	struct span message = json_text(json_member(answer, "message"));
	if (response->status == 413 || (message.len && response->status == 400))
		*refusal_out = REFUSAL_FOR_GOOD;
	else if (message.len && response->status == 429)
		*refusal_out = REFUSAL_FOR_NOW;
	return message.len ? error_new("the server answered %d: %.*s", response->status,
				       SPAN_ARG(message))
			   : http_response_check(response);
}

static struct error *send_body(struct pusher *pusher, enum refusal *refusal_out)
{
	struct http_request request = {
		.url = pusher->url,
		.settings = &pusher->http,
		.headers = (const char *const[]){"Content-Type: application/proto",
						 pusher->authorization, NULL},
		.is_post = true,
		.body = buffer_span(&pusher->body),
		.deadline = clock_monotonic() + pusher->timeout_seconds * NANOS_PER_SECOND,
		.max_bytes = MAX_ANSWER_BYTES,
	};
	CLEANUP(http_response_deinit) struct http_response response = {0};
	TRY(http_send(&request, &response));
	response.may_echo_secrets |= pusher->authorization != NULL;
	if (response.status != 200)
		return explain(&response, refusal_out);
	// A login page also answers 200, and keeps nothing.
	return span_starts_with(http_response_header(&response, "Content-Type"),
				"application/proto")
		       ? NULL
		       : error_new("what answers there is not stacktop serve");
}

struct error *pusher_send(struct pusher *pusher, enum refusal *refusal_out)
{
	return error_wrap(send_body(pusher, refusal_out), "%s", pusher->name);
}

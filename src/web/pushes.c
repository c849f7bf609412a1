#include "web/pushes.h"

#include "codec/json_writer.h"
#include "collect/push_protocol.h"
#include "ingest/connect.h"
#include "ingest/upload.h"
#include "web/guard.h"

#define UPLOAD_PATH "/ingest"

enum { MAX_REFUSALS = 32, MAX_CAUSE_BYTES = 400, MAX_SENDER_BYTES = 64 };

#define LOG_PAUSE_NANOS (60 * NANOS_PER_SECOND)

struct outcome {
	unsigned status;
	const char *code; // As the Connect protocol names it.
	int retry_seconds;
};

static const struct outcome outcomes[] = {
	[VERDICT_STORED] = {200},
	[VERDICT_INVALID] = {400, "invalid_argument"},
	[VERDICT_TOO_LARGE] = {413, "invalid_argument"},
	[VERDICT_TOO_MANY_SERIES] = {429, "resource_exhausted", 60},
	[VERDICT_BUSY] = {503, "unavailable", 5},
};

bool pushes_has_path(struct span path)
{
	return span_is(path, UPLOAD_PATH) || span_is(path, PUSH_PATH);
}

static struct span header(const struct server_request *request, const char *name)
{
	return span_of(server_request_header(request, name));
}

static struct error *check_headers(const struct fleet *fleet, const struct server_request *request,
				   struct outcome *outcome_out)
{
	*outcome_out = (struct outcome){401, "unauthenticated"};
	if (fleet->push_token && !guard_has_credentials(request, fleet->push_token))
		return error_new(
			"pushing needs the server's push token, as a Bearer token or as the "
			"password of Basic authentication");
	// Any page that its user visits could push to a server on loopback.
	*outcome_out = (struct outcome){403, "permission_denied"};
	if (!fleet->push_token && header(request, "Origin").len)
		return error_new("a web page may not push without a token");
	*outcome_out = (struct outcome){405, "unimplemented"};
	if (strcmp(request->method, "POST") != 0)
		return error_new("this path takes only POST");
	*outcome_out = (struct outcome){415, "unimplemented"};
	struct push push = {header(request, "Content-Type")};
	if (span_is(request->path, PUSH_PATH) && !push_has_type(&push, CONNECT_PROTO) &&
	    !push_has_type(&push, CONNECT_JSON))
		return error_new("the Content-Type must be " CONNECT_PROTO " or " CONNECT_JSON);
	return NULL;
}

size_t pushes_body_limit(const struct fleet *fleet, const struct server_request *request)
{
	CLEANUP(error_destroyp)
	struct error *err = check_headers(fleet, request, &(struct outcome){0});
	return err ? 0 : fleet->max_push_bytes;
}

// A proxy names the client. Trusting that is harmless, since the client chooses its labels anyway.
static char *sender_of(const struct server_request *request)
{
	struct span forwarded = header(request, "X-Forwarded-For");
	forwarded = span_trim(span_head(forwarded, span_find_char(forwarded, ',')));
	return forwarded.len ? span_to_string(span_head(forwarded, MAX_SENDER_BYTES))
			     : server_request_address(request);
}

static struct error *take(struct fleet *fleet, const struct server_request *request,
			  const char *sender, struct outcome *outcome_out)
{
	TRY(check_headers(fleet, request, outcome_out));
	CLEANUP(query_deinit) struct query query;
	query_init(&query, request);
	struct push push = {
		.content_type = header(request, "Content-Type"),
		.content_encoding = header(request, "Content-Encoding"),
		.body = request->body,
		.name = span_of(query_get(&query, "name")),
		.format = span_of(query_get(&query, "format")),
		.from = span_of(query_get(&query, "from")),
		.until = span_of(query_get(&query, "until")),
		.sample_rate = span_of(query_get(&query, "sampleRate")),
		.units = span_of(query_get(&query, "units")),
		.aggregation = span_of(query_get(&query, "aggregationType")),
		.now = clock_wall(),
		.max_bytes = fleet->max_push_bytes,
	};
	enum verdict verdict =
		request->body_fault == BODY_TOO_LARGE ? VERDICT_TOO_LARGE : VERDICT_BUSY;
	struct error *err;
	if (request->body_fault == BODY_TOO_LARGE)
		err = push_too_large(&push);
	else if (request->body_fault == BODY_NO_ROOM)
		err = error_new("the server holds too many bodies at once");
	else
		err = receiver_take(&fleet->receiver,
				    span_is(request->path, PUSH_PATH) ? connect_read : upload_read,
				    push, span_of(sender), &verdict);
	*outcome_out = outcomes[verdict];
	return err;
}

// With too many clients to keep, the one that was refused longest ago gives way.
static struct refused_push *refusal_of(struct fleet *fleet, const char *sender)
{
	struct refused_push *oldest = fleet->refusals.items;
	vec_for_each (refusal, &fleet->refusals) {
		if (strcmp(refusal->sender, sender) == 0)
			return refusal;
		oldest = refusal->time < oldest->time ? refusal : oldest;
	}
	if (fleet->refusals.len < MAX_REFUSALS) {
		vec_push(&fleet->refusals, {0});
		oldest = &vec_last(&fleet->refusals);
	}
	free(oldest->sender);
	oldest->sender = memory_string(sender);
	return oldest;
}

// Most SDKs keep a refusal to themselves, so the log and the overview tell of it.
static void note_refusal(struct fleet *fleet, const char *sender, struct span cause)
{
	pthread_mutex_lock(&fleet->lock);
	struct refused_push *refusal = refusal_of(fleet, sender);
	free(refusal->cause);
	refusal->cause = span_to_string(cause);
	refusal->time = clock_wall();
	if (refusal->time - refusal->logged_time >= LOG_PAUSE_NANOS) {
		diag_warn(&fleet->log, "refused a push from %s: %s", sender, refusal->cause);
		refusal->logged_time = refusal->time;
	}
	pthread_mutex_unlock(&fleet->lock);
}

static void write_refusal(const struct server_request *request, struct outcome outcome,
			  struct span cause, struct server_response *response)
{
	if (outcome.retry_seconds)
		server_response_add_header(response, "Retry-After", "%d", outcome.retry_seconds);
	if (outcome.status == 401)
		server_response_add_header(response, "WWW-Authenticate", GUARD_CHALLENGE);
	if (outcome.status == 405)
		server_response_add_header(response, "Allow", "POST");
	if (span_is(request->path, UPLOAD_PATH)) {
		buffer_printf(&response->body, "stacktop: %.*s\n", SPAN_ARG(cause));
		return;
	}
	response->type = CONNECT_JSON;
	struct json_writer json = {.out = &response->body};
	json_write_open(&json, '{');
	json_write_text(json_write_key(&json, "code"), span_of(outcome.code));
	json_write_text(json_write_key(&json, "message"), cause);
	json_write_close(&json, '}');
}

void pushes_handle(struct fleet *fleet, const struct server_request *request,
		   struct server_response *response)
{
	int64_t start = clock_monotonic();
	AUTO_FREE char *sender = sender_of(request);
	struct outcome outcome;
	CLEANUP(error_destroyp) struct error *err = take(fleet, request, sender, &outcome);
	response->status = outcome.status;
	// A connection that is kept holds a thread and half a megabyte, and the next push is far
	// off.
	server_response_add_header(response, "Connection", "close");
	server_response_add_header(response, "X-Content-Type-Options", "nosniff");
	if (err) {
		struct span cause = span_head(span_of(error_message(err)), MAX_CAUSE_BYTES);
		note_refusal(fleet, sender, cause);
		write_refusal(request, outcome, cause, response);
	} else if (span_is(request->path, PUSH_PATH)) {
		bool is_json = push_has_type(&(struct push){header(request, "Content-Type")},
					     CONNECT_JSON);
		response->type = is_json ? CONNECT_JSON : CONNECT_PROTO;
		buffer_add_string(&response->body, is_json ? "{}" : "");
	}

	static const unsigned statuses[] = {PUSH_STATUSES};
	for (size_t i = 0; i < PUSH_STATUS_COUNT; i++)
		fleet->push_counts[i] += statuses[i] == outcome.status;
	fleet->push_bytes += request->body.len;
	fleet->push_nanos += (uint64_t)(clock_monotonic() - start);
}

void pushes_deinit(struct fleet *fleet)
{
	vec_for_each (refusal, &fleet->refusals) {
		free(refusal->sender);
		free(refusal->cause);
	}
	vec_deinit(&fleet->refusals);
}

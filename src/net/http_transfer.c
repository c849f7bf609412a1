#include "net/http_transfer.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "net/libcurl.h"

enum { TICK_MILLIS = 100, MAX_HEAD_BYTES = 1 << 20 };

struct session {
	const struct http_transfer *transfer;
	struct http_response *response;
	CURL *easy;
	CURLM *multi;
	struct curl_slist *headers;
	bool may_use_proxy;
	bool skips_bundle;    // Of the system's authorities; see set_authorities().
	struct span piece;    // Of the body, while it is added.
	struct error *unkept; // Why it could not be.
	char complaint[CURL_ERROR_SIZE];
};

#define SET(session, option, value)                                                                \
	libcurl.curl_easy_setopt((session)->easy, CURLOPT_##option, value)
#define GET(session, info, out) libcurl.curl_easy_getinfo((session)->easy, CURLINFO_##info, out)

static void session_deinit(struct session *session)
{
	libcurl.curl_easy_cleanup(session->easy);
	libcurl.curl_multi_cleanup(session->multi);
	libcurl.curl_slist_free_all(session->headers);
	error_destroy(session->unkept);
}

static size_t on_head(char *data, UNUSED size_t one, size_t len, void *context)
{
	struct buffer *head = &((struct session *)context)->response->head;
	struct span line = {data, len};
	if (span_starts_with(line, "HTTP/")) // What came before was "100 Continue" or a proxy's.
		head->len = 0;
	buffer_add(head, line);
	return head->len <= MAX_HEAD_BYTES ? len : 0;
}

static struct error *keep_piece(void *context)
{
	struct session *session = context;
	buffer_add(&session->response->body, session->piece);
	return NULL;
}

static size_t on_body(char *data, UNUSED size_t one, size_t len, void *context)
{
	struct session *session = context;
	struct http_response *response = session->response;
	uint64_t max_bytes = session->transfer->request->max_bytes;
	curl_off_t promised = 0;
	GET(session, CONTENT_LENGTH_DOWNLOAD_T, &promised);
	uint64_t size = MAX(response->body.len + len, (uint64_t)MAX(promised, 0));
	response->is_too_large = max_bytes && size > max_bytes;
	if (response->is_too_large)
		return 0;
	session->piece = (struct span){data, len};
	session->unkept = memory_try(keep_piece, session); // libcurl must not be unwound.
	return session->unkept ? 0 : len;
}

static void set_unescaped(struct session *session, CURLoption option, struct span text)
{
	char *plain = libcurl.curl_easy_unescape(session->easy, text.len ? text.data : "",
						 (int)text.len, NULL);
	libcurl.curl_easy_setopt(session->easy, option, plain);
	libcurl.curl_free(plain);
}

// The credentials go apart from the URL, so that libcurl cannot repeat them anywhere.
static void set_url(struct session *session)
{
	struct url url = session->transfer->url;
	if (url.credentials.len) {
		struct span user, password;
		span_cut(url.credentials, ":", &user, &password);
		set_unescaped(session, CURLOPT_USERNAME, user);
		set_unescaped(session, CURLOPT_PASSWORD, password);
	}
	url.credentials = SPAN("");
	AUTO_FREE char *text = url_to_string(&url);
	SET(session, URL, text);
}

static const char *variable(const char *name)
{
	return span_of(getenv(name)).len ? getenv(name) : NULL;
}

// As in Go, and unlike in libcurl, HTTP_PROXY counts in capitals too, and loopback has no proxy.
static void set_route(struct session *session)
{
	const struct url *url = &session->transfer->url;
	const char *socket = session->transfer->request->settings->unix_socket;
	bool is_plain = url_has_scheme(url, "http");
	const char *names[] = {is_plain ? "http_proxy" : "https_proxy",
			       is_plain ? "HTTP_PROXY" : "HTTPS_PROXY", "all_proxy", "ALL_PROXY"};
	const char *proxy = NULL;
	if (span_of(socket).len)
		SET(session, UNIX_SOCKET_PATH, socket);
	else if (!url_is_loopback(url))
		for (size_t i = 0; i < ARRAY_LEN(names) && !proxy; i++)
			proxy = variable(names[i]);
	session->may_use_proxy = proxy != NULL;
	SET(session, PROXY, proxy ? proxy : "");
}

// Parsing the system's bundle costs each connection far more than its handshake. The system's
// folder holds the same authorities and is read on demand, so the first attempt does with that.
static void set_authorities(struct session *session, bool is_first_attempt)
{
	const char *own = session->transfer->request->settings->tls_ca;
	const char *bundle = variable("SSL_CERT_FILE"), *folder = variable("SSL_CERT_DIR");
	if (session->transfer->is_insecure) {
		SET(session, SSL_VERIFYPEER, 0L);
		SET(session, SSL_VERIFYHOST, 0L);
		SET(session, CAINFO, NULL);
	} else if (span_of(own).len) {
		SET(session, CAINFO, own);
		SET(session, CAPATH, NULL);
	} else {
		session->skips_bundle = is_first_attempt && !bundle;
		if (bundle || session->skips_bundle)
			SET(session, CAINFO, bundle);
		if (folder)
			SET(session, CAPATH, folder);
	}
}

static struct error *check_readable(const char *flag, const char *path)
{
	return span_of(path).len && access(path, R_OK) != 0
		       ? error_errno(errno, "-%s=%s", flag, path)
		       : NULL;
}

static struct error *set_tls(struct session *session, bool is_first_attempt)
{
	const struct http_settings *settings = session->transfer->request->settings;
	TRY(check_readable("tls_ca", settings->tls_ca));
	TRY(check_readable("tls_cert", settings->tls_cert));
	TRY(check_readable("tls_key", settings->tls_key));
	set_authorities(session, is_first_attempt);
	if (session->transfer->shows_certificate && span_of(settings->tls_cert).len) {
		SET(session, SSLCERT, settings->tls_cert);
		SET(session, SSLKEY, settings->tls_key);
		SET(session, KEYPASSWD, ""); // Else OpenSSL would ask at the terminal.
	}
	return NULL;
}

static void add_header(struct session *session, const char *line)
{
	session->headers = libcurl.curl_slist_append(session->headers, line);
	if (!session->headers)
		memory_exhausted();
}

static void set_message(struct session *session)
{
	const struct http_request *request = session->transfer->request;
	bool has_type = false;
	if (session->transfer->headers)
		vec_for_each (line, session->transfer->headers) {
			add_header(session, *line);
			has_type |=
				strncasecmp(*line, "Content-Type:", strlen("Content-Type:")) == 0;
		}
	if (request->is_post) {
		add_header(session, "Expect:");
		if (!has_type)
			add_header(session, "Content-Type: application/octet-stream");
		SET(session, POSTFIELDSIZE_LARGE, (curl_off_t)request->body.len);
		SET(session, POSTFIELDS, request->body.len ? request->body.data : "");
	}
	SET(session, HTTPHEADER, session->headers);
	SET(session, USERAGENT, "stacktop/" STACKTOP_VERSION);
}

static struct error *prepare(struct session *session, bool is_first_attempt)
{
	session->easy = libcurl.curl_easy_init();
	session->multi = libcurl.curl_multi_init();
	if (!session->easy || !session->multi)
		return error_new("libcurl cannot start a transfer");
	SET(session, NOSIGNAL, 1L);
	SET(session, TCP_KEEPALIVE, 1L);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
	SET(session, QUICK_EXIT, 1L); // Do not wait for a name server past the deadline.
#endif
	SET(session, ERRORBUFFER, session->complaint);
	SET(session, HEADERFUNCTION, on_head);
	SET(session, HEADERDATA, session);
	SET(session, WRITEFUNCTION, on_body);
	SET(session, WRITEDATA, session);
	set_url(session);
	set_route(session);
	set_message(session);
	return url_has_scheme(&session->transfer->url, "https") ? set_tls(session, is_first_attempt)
								: NULL;
}

static void report_progress(struct session *session)
{
	const struct http_request *request = session->transfer->request;
	curl_off_t expected = 0;
	GET(session, CONTENT_LENGTH_DOWNLOAD_T, &expected);
	if (request->on_progress)
		request->on_progress(request->context, session->response->body.len,
				     (uint64_t)MAX(expected, 0));
}

static CURLcode await_result(struct session *session)
{
	const struct http_request *request = session->transfer->request;
	for (int64_t last_report = clock_monotonic();;) {
		int64_t now = clock_monotonic();
		if (request->cancelled && atomic_load(request->cancelled))
			return CURLE_ABORTED_BY_CALLBACK;
		session->response->is_late = request->deadline && now >= request->deadline;
		if (session->response->is_late)
			return CURLE_OPERATION_TIMEDOUT;
		if (now - last_report >= TICK_MILLIS * NANOS_PER_MILLI) {
			report_progress(session);
			last_report = now;
		}

		int running, left;
		if (libcurl.curl_multi_perform(session->multi, &running) != CURLM_OK)
			return CURLE_FAILED_INIT;
		CURLMsg *message = libcurl.curl_multi_info_read(session->multi, &left);
		if (message)
			return message->data.result;
		if (libcurl.curl_multi_poll(session->multi, NULL, 0, TICK_MILLIS, NULL) != CURLM_OK)
			return CURLE_FAILED_INIT;
	}
}

static struct error *explain_connection(struct session *session)
{
	long number = 0;
	GET(session, OS_ERRNO, &number);
	const char *socket = session->transfer->request->settings->unix_socket;
	AUTO_FREE char *what =
		span_of(socket).len
			? memory_printf("cannot connect to %s", socket)
			: memory_printf("cannot connect%s",
					session->may_use_proxy ? " (a proxy variable is set)" : "");
	return number ? error_errno((int)number, "%s", what) : error_new("%s", what);
}

// A server's reason for refusing a client is often lost in the reset that follows it.
static bool is_turned_away(const struct session *session, CURLcode code)
{
	return url_has_scheme(&session->transfer->url, "https") && !session->response->status &&
	       (code == CURLE_SSL_CONNECT_ERROR || code == CURLE_SEND_ERROR ||
		code == CURLE_RECV_ERROR || code == CURLE_GOT_NOTHING);
}

static struct error *explain(struct session *session, CURLcode code)
{
	const struct http_response *response = session->response;
	// libcurl quotes a faulty proxy variable, password and all.
	const char *complaint = *session->complaint && !strchr(session->complaint, '@')
					? session->complaint
					: libcurl.curl_easy_strerror(code);
	TRY(TAKE(session->unkept));
	if (response->is_too_large)
		return error_new("the answer is larger than %llu bytes",
				 (unsigned long long)session->transfer->request->max_bytes);
	if (response->is_late)
		return error_new("timed out %s", response->head.len ? "in the middle of the answer"
								    : "waiting for an answer");
	long tunnel_status = 0;
	GET(session, HTTP_CONNECTCODE, &tunnel_status);
	if (tunnel_status >= 300)
		return error_new(
			"the proxy answered %ld; see the variables https_proxy and no_proxy",
			tunnel_status);
	if (strstr(complaint, "wrong version number"))
		return error_new("the server does not speak TLS; try http://");
	if (is_turned_away(session, code))
		return error_new("the server ended the TLS connection (%s); if it wants a client "
				 "certificate, see -tls_cert and -tls_key",
				 complaint);
	switch (code) {
	case CURLE_ABORTED_BY_CALLBACK:
		return error_new("cancelled");
	case CURLE_COULDNT_CONNECT:
		return explain_connection(session);
	case CURLE_GOT_NOTHING:
		return error_new("the server closed the connection without an answer");
	case CURLE_UNSUPPORTED_PROTOCOL:
	case CURLE_WEIRD_SERVER_REPLY:
		return error_new("the answer is not HTTP; is this the right port?");
	case CURLE_SSL_CERTPROBLEM:
		return error_new("%s; -tls_cert and -tls_key must be a matching pair in PEM form, "
				 "without a pass phrase",
				 complaint);
	case CURLE_SSL_CACERT_BADFILE:
		return error_new("%s; it must hold certificates in PEM form", complaint);
	case CURLE_PEER_FAILED_VERIFICATION:
		return error_new("%s; -tls_ca=FILE names an authority to trust, and "
				 "https+insecure:// skips the check",
				 complaint);
	default:
		if (response->status && code != CURLE_WRITE_ERROR)
			return error_new("the answer was cut off after %zu bytes: %s",
					 response->body.len, complaint);
		if (code == CURLE_RECV_ERROR && url_has_scheme(&session->transfer->url, "http"))
			return error_new("%s; if the server speaks TLS, try https://", complaint);
		return error_new("%s", complaint);
	}
}

static struct error *attempt(const struct http_transfer *transfer, bool is_first,
			     struct http_response *response, char **location_out)
{
	http_response_deinit(response);
	*response = (struct http_response){0};
	CLEANUP(session_deinit) struct session session = {transfer, response};
	TRY(prepare(&session, is_first));
	if (libcurl.curl_multi_add_handle(session.multi, session.easy) != CURLM_OK)
		return error_new("libcurl cannot start a transfer");
	CURLcode code = await_result(&session);
	libcurl.curl_multi_remove_handle(session.multi, session.easy);

	long status = 0;
	GET(&session, RESPONSE_CODE, &status);
	response->status = (int)status;
	if (code == CURLE_PEER_FAILED_VERIFICATION && session.skips_bundle)
		return attempt(transfer, false, response, location_out);
	if (code != CURLE_OK)
		return explain(&session, code);
	const char *location = NULL;
	GET(&session, REDIRECT_URL, &location);
	*location_out = location ? memory_string(location) : NULL;
	return NULL;
}

struct error *http_transfer_run(const struct http_transfer *transfer,
				struct http_response *response, char **location_out)
{
	TRY(libcurl_load());
	return attempt(transfer, true, response, location_out);
}

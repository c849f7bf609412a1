#include "web/serve.h"

#include "collect/retention.h"
#include "web/metrics.h"
#include "web/pushes.h"
#include "web/routes.h"

enum { MAX_CONNECTIONS = 2048, BODIES_AT_ONCE = 4, MIN_BODY_ROOM = 128 << 20 };

struct server {
	const struct serve_settings *settings;
	char *host;
	struct buffer certificate, key;
	struct http_server http;
	struct guard guard;
	struct fleet fleet;
	struct web_session session;
};

static void server_deinit(struct server *server)
{
	http_server_deinit(&server->http);
	free(server->host);
	buffer_deinit(&server->certificate);
	buffer_deinit(&server->key);
}

// It tells no more than that, so anyone may ask.
static void answer_probe(struct server *server, struct server_response *response)
{
	struct delivery_counts counts = delivery_counts(service_delivery(server->fleet.service));
	bool is_ready = counts.is_store_up || !counts.is_spool_full;
	response->status = is_ready ? 200 : 503;
	buffer_add_string(&response->body,
			  is_ready ? "ready\n" : "the store and the spool take no profiles\n");
}

// Prometheus runs as a user of its own, so only a token keeps it out.
static bool may_read_metrics(const struct server *server, const struct server_request *request)
{
	const char *token = server->settings->read_token;
	return !token || guard_has_credentials(request, token);
}

static void handle(void *context, const struct server_request *request,
		   struct server_response *response)
{
	struct server *server = context;
	if (pushes_has_path(request->path)) {
		pushes_handle(&server->fleet, request, response);
	} else if (span_is(request->path, "/ready")) {
		answer_probe(server, response);
	} else if (span_is(request->path, "/metrics") && may_read_metrics(server, request)) {
		response->type = METRICS_TYPE;
		metrics_write(&server->fleet, &response->body);
	} else {
		routes_handle(&(struct routes){&server->session, &server->guard}, request,
			      response);
	}
}

static size_t limit_body(void *context, const struct server_request *request)
{
	struct server *server = context;
	return pushes_has_path(request->path) ? pushes_body_limit(&server->fleet, request) : 0;
}

static struct error *read_pem(const char *flag, const char *path, struct buffer *text)
{
	CLEANUP(blob_deinit) struct blob file = {0};
	TRY(error_wrap(blob_read_regular(&file, path), "%s=%s", flag, path));
	buffer_add(text, file.bytes);
	return NULL;
}

static struct error *open_port(struct server *server)
{
	const struct serve_settings *settings = server->settings;
	const char *address = settings->page->http;
	AUTO_FREE char *port = NULL;
	struct error *err = guard_parse_address(address, &server->host, &port);
	err = err ? err : http_server_listen(&server->http, server->host, port);
	TRY(error_wrap(err, "-listen=%s", address));
	if (!server->http.is_loopback && !(settings->push_token && settings->read_token))
		return error_new(
			"-listen=%s is beyond loopback, and needs two tokens: set "
			"STACKTOP_PUSH_TOKEN and STACKTOP_READ_TOKEN, or name -push_token_file "
			"and -read_token_file",
			address);
	server->http.max_connections = MAX_CONNECTIONS;
	server->http.body_limit = limit_body;
	server->http.max_body_bytes = MAX(BODIES_AT_ONCE * settings->max_push_bytes, MIN_BODY_ROOM);
	if (settings->tls_cert) {
		TRY(read_pem("-tls_cert", settings->tls_cert, &server->certificate));
		TRY(read_pem("-tls_key", settings->tls_key, &server->key));
		server->http.certificate = buffer_string(&server->certificate);
		server->http.key = buffer_string(&server->key);
	}
	TRY(guard_init(&server->guard, server->host, &server->http, settings->page));
	if (settings->read_token)
		guard_require(&server->guard, settings->read_token);
	return NULL;
}

static struct error *serve(struct server *server, struct diag *diag)
{
	const struct serve_settings *settings = server->settings;
	struct retention *retention = NULL;
	if (settings->retention)
		TRY(retention_start(&settings->service.destination.store, settings->retention,
				    diag->stream, &retention));
	struct error *err = http_server_start(&server->http, handle, server);
	if (!err) {
		AUTO_FREE char *url = guard_url(&server->guard, &server->http);
		diag_note(diag, "Serving on %s", url);
		service_run(server->fleet.service);
	}
	http_server_deinit(&server->http);
	retention_stop(retention);
	return err;
}

struct error *serve_run(const struct serve_settings *settings, struct diag *diag)
{
	CLEANUP(server_deinit) struct server server = {settings, .http.socket = -1};
	TRY(open_port(&server));
	struct service *service;
	TRY(service_create(&settings->service, diag, &service));
	server.fleet = (struct fleet){
		.service = service,
		.push_token = settings->push_token,
		.max_push_bytes = settings->max_push_bytes,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.log.stream = diag->stream,
	};
	receiver_init(&server.fleet.receiver, service_delivery(service), settings->max_series);
	web_session_init(&server.session, settings->page);
	server.session.fleet = &server.fleet;
	// A store that is down does not stop pushes, and the page says so when it is asked.
	error_destroy(
		store_history_init(&server.session.history, SELECTOR_PREFIX "cpu", settings->page));

	struct error *err = serve(&server, diag);
	web_session_deinit(&server.session);
	receiver_deinit(&server.fleet.receiver);
	pushes_deinit(&server.fleet);
	diag_deinit(&server.fleet.log);
	service_finish(service);
	return err;
}

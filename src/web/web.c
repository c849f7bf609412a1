#include "web/web.h"

#include <signal.h>

#include "driver/viewer.h"
#include "web/routes.h"

static struct error *parse_address(const char *address, char **host_out, char **port_out)
{
	struct span host, port;
	uint64_t number = 0;
	if (!guard_split_address(span_of(address), &host, &port) ||
	    (port.len && !span_to_u64(port, 10, &number)) || number > UINT16_MAX)
		return error_new("expected [HOST]:[PORT], such as :8080");
	*host_out = span_to_string(host.len ? host : SPAN("localhost"));
	*port_out = memory_printf("%u", (unsigned)number);
	return NULL;
}

static void announce(const struct routes *routes, uint16_t port, struct diag *diag)
{
	const struct guard *guard = routes->guard;
	bool is_ipv6 = strchr(guard->host, ':');
	AUTO_FREE char *url = memory_printf("http://%s%s%s:%u%s%s", is_ipv6 ? "[" : "", guard->host,
					    is_ipv6 ? "]" : "", port,
					    *guard->token ? "/?token=" : "", guard->token);
	diag_note(diag, "Serving web UI on %s", url);
	CLEANUP(error_destroyp)
	struct error *unopened =
		routes->session->shared.options->no_browser ? NULL : viewer_open_browser(url);
	if (unopened)
		diag_warn(diag, "%s", error_message(unopened));
}

// The server's threads inherit the blocked signals, so only this one takes them.
static struct error *serve(struct http_server *server, struct routes *routes, struct diag *diag)
{
	sigset_t stops, before;
	sigemptyset(&stops);
	sigaddset(&stops, SIGINT);
	sigaddset(&stops, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &stops, &before);
	struct error *err = http_server_start(server, routes_handle, routes);
	if (!err) {
		announce(routes, server->port, diag);
		sigwait(&stops, &(int){0});
	}
	// A second signal does not wait for the requests in hand.
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	http_server_deinit(server);
	return err;
}

struct error *web_run(const text_list *sources, const struct options *options, struct diag *diag)
{
	// The address is claimed first: a fault in it should not cost a 30 s fetch.
	AUTO_FREE char *host = NULL;
	AUTO_FREE char *port = NULL;
	TRY(error_wrap(parse_address(options->http, &host, &port), "-http=%s", options->http));
	CLEANUP(http_server_deinit) struct http_server server;
	TRY(error_wrap(http_server_listen(&server, host, port), "-http=%s", options->http));
	struct guard guard;
	TRY(guard_init(&guard, host, &server, options));

	CLEANUP(web_session_deinit) struct web_session session;
	web_session_init(&session, options);
	TRY(web_session_load(&session, sources, diag));
	return serve(&server, &(struct routes){&session, &guard}, diag);
}

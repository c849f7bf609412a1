#include "web/web.h"

#include <signal.h>

#include "driver/viewer.h"
#include "web/api.h"
#include "web/routes.h"

static void announce(const struct routes *routes, const struct http_server *server,
		     struct diag *diag)
{
	AUTO_FREE char *url = guard_url(routes->guard, server);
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
		announce(routes, server, diag);
		api_prepare(routes->session);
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
	TRY(error_wrap(guard_parse_address(options->http, &host, &port), "-http=%s",
		       options->http));
	CLEANUP(http_server_deinit) struct http_server server;
	TRY(error_wrap(http_server_listen(&server, host, port), "-http=%s", options->http));
	struct guard guard;
	TRY(guard_init(&guard, host, &server, options));

	CLEANUP(web_session_deinit) struct web_session session;
	web_session_init(&session, options);
	TRY(web_session_load(&session, sources, diag));
	return serve(&server, &(struct routes){&session, &guard}, diag);
}

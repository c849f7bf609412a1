#include "web/routes.h"

#include "base/process.h"
#include "codec/compression.h"
#include "report/page/document.h"
#include "report/registry.h"
#include "web/api.h"
#include "web/configs.h"
#include "web/download.h"

enum status {
	MOVED = 301,
	TEMPORARILY_MOVED = 307,
	BAD_REQUEST = 400,
	UNAUTHORIZED = 401,
	FORBIDDEN = 403,
	UNKNOWN_PATH = 404,
	WRONG_METHOD = 405,
	NOT_INSTALLED = 501,
};

enum { MIN_COMPRESSED_BYTES = 4096 };

struct exchange {
	struct web_session *session;
	const struct guard *guard;
	const struct server_request *request;
	const struct query *query;
	struct span rest; // Of the path, after a route that is a folder.
	struct server_response *response;
	char nonce[TOKEN_CHARS + 1]; // Marks the scripts and styles of a page as ours.
};

static struct error *fail(struct exchange *exchange, enum status status, struct error *err)
{
	if (err)
		exchange->response->status = status;
	return err;
}

static void write_page(struct exchange *exchange, const char *module, const char *const *preloads)
{
	CLEANUP(buffer_deinit) struct buffer setup = {0};
	api_write_setup(exchange->session, &setup);
	struct served_document document = {module, exchange->nonce, buffer_span(&setup), preloads};
	document_write_served(&exchange->response->body, &document);
	exchange->response->type = "text/html; charset=utf-8";
}

// The page comes with a failing status too, since it is where the fault is shown and mended.
static struct error *serve_page(struct exchange *exchange)
{
	if (exchange->query->parameters.len)
		error_destroy(fail(exchange, BAD_REQUEST,
				   api_check_query(exchange->session, exchange->query)));
	write_page(exchange, "main.js", NULL);
	return NULL;
}

// It is the first page that anyone sees. Without parameters, its questions are known.
static struct error *serve_flamegraph_page(struct exchange *exchange)
{
	if (exchange->query->parameters.len || !exchange->session->shared.profile)
		return serve_page(exchange);
	write_page(exchange, "main.js", (const char *const[]){"api/tree?", "api/summary?", NULL});
	return NULL;
}

static struct error *serve_overview(struct exchange *exchange)
{
	write_page(exchange, "overview/main.js", NULL);
	return NULL;
}

static struct error *serve_graph_page(struct exchange *exchange)
{
	if (!process_is_installed("dot"))
		exchange->response->status = NOT_INSTALLED;
	return serve_page(exchange);
}

static struct error *serve_nothing(struct exchange *exchange)
{
	return fail(exchange, UNKNOWN_PATH, error_new("there is no such page"));
}

static struct error *serve_api(struct exchange *exchange)
{
	exchange->response->type = "application/json";
	return api_answer(exchange->session, exchange->rest, exchange->query,
			  &exchange->response->body)
		       ? NULL
		       : serve_nothing(exchange);
}

static struct error *serve_download(struct exchange *exchange)
{
	return download_write(exchange->session, exchange->query, exchange->response);
}

static struct error *save_config(struct exchange *exchange)
{
	struct options options = *exchange->session->shared.options;
	TRY(query_apply(exchange->query, &options));
	TRY(api_check_query(exchange->session, exchange->query));
	return configs_save(query_get(exchange->query, "config"), &options);
}

static struct error *delete_config(struct exchange *exchange)
{
	return configs_delete(query_get(exchange->query, "config"));
}

static const struct route {
	const char *path;
	struct error *(*serve)(struct exchange *exchange);
	const char *target; // Where it redirects to, if it serves nothing.
	enum status status;
	bool is_folder, makes_changes, needs_fleet;
} all_routes[] = {
	{"/", .target = "ui/overview", TEMPORARILY_MOVED, .needs_fleet = true},
	{"/", .target = "ui/flamegraph", TEMPORARILY_MOVED},
	{"/ui", .target = "ui/", TEMPORARILY_MOVED},
	{"/ui/", .target = "overview", TEMPORARILY_MOVED, .needs_fleet = true},
	{"/ui/overview", serve_overview, .needs_fleet = true},
	{"/ui/", .target = "flamegraph", MOVED},
	{"/ui/flamegraph2", .target = "flamegraph", MOVED},
	{"/ui/flamegraphold", .target = "flamegraph", MOVED},
	{"/ui/flamegraph", serve_flamegraph_page},
	{"/ui/top", serve_page},
	{"/ui/tree", serve_page},
	{"/ui/graph", serve_graph_page},
	{"/ui/peek", serve_page},
	{"/ui/source", serve_page},
	{"/ui/disasm", serve_page},
	{"/ui/stacks", serve_page},
	{"/ui/timeline", serve_page},
	{"/ui/download", serve_download},
	{"/ui/saveconfig", save_config, .makes_changes = true},
	{"/ui/deleteconfig", delete_config, .makes_changes = true},
	{"/ui/api/", serve_api, .is_folder = true},
};

static struct error *check_method(struct exchange *exchange, const struct route *route)
{
	struct span method = span_of(exchange->request->method);
	bool reads = span_is(method, "GET") || span_is(method, "HEAD");
	bool writes = span_is(method, "POST") || span_is(method, "DELETE");
	if (route->makes_changes)
		TRY(fail(exchange, FORBIDDEN,
			 guard_check_origin(exchange->guard, exchange->request)));
	if (route->makes_changes ? writes : reads)
		return NULL;
	const char *allowed = route->makes_changes ? "POST, DELETE" : "GET, HEAD";
	server_response_add_header(exchange->response, "Allow", "%s", allowed);
	return fail(exchange, WRONG_METHOD, error_new("this path takes only %s", allowed));
}

static struct error *follow(struct exchange *exchange, const struct route *route)
{
	TRY(check_method(exchange, route));
	if (route->serve)
		return route->serve(exchange);
	struct span query = exchange->request->query;
	exchange->response->status = route->status;
	server_response_add_header(exchange->response, "Location", "%s%s%.*s", route->target,
				   query.len ? "?" : "", SPAN_ARG(query));
	return NULL;
}

static struct error *dispatch(struct exchange *exchange)
{
	TRY(fail(exchange, exchange->guard->given_token ? UNAUTHORIZED : FORBIDDEN,
		 guard_check(exchange->guard, exchange->request, exchange->query,
			     exchange->response)));
	for (const struct route *route = all_routes; route < all_routes + ARRAY_LEN(all_routes);
	     route++) {
		exchange->rest = exchange->request->path;
		if ((exchange->session->fleet || !route->needs_fleet) &&
		    span_strip_prefix(&exchange->rest, route->path) &&
		    (route->is_folder || exchange->rest.len == 0))
			return follow(exchange, route);
	}
	return serve_nothing(exchange);
}

static void compress_body(const struct server_request *request, struct server_response *response)
{
	struct span body = buffer_span(&response->body);
	if (body.len < MIN_COMPRESSED_BYTES || compression_is_packed(body) ||
	    !span_contains(span_of(server_request_header(request, "Accept-Encoding")), "gzip"))
		return;
	struct buffer packed = {0};
	compression_add_gzip(&packed, body);
	buffer_deinit(&response->body);
	response->body = packed;
	server_response_add_header(response, "Content-Encoding", "gzip");
}

static void add_safeguards(struct server_response *response, const char *nonce)
{
	server_response_add_header(
		response, "Content-Security-Policy",
		"default-src 'none'; script-src 'nonce-%s'; style-src 'nonce-%s'; "
		"img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
		"frame-ancestors 'self'",
		nonce, nonce);
	static const char *const headers[][2] = {
		{"X-Content-Type-Options", "nosniff"},
		{"Cross-Origin-Resource-Policy", "same-origin"},
		{"Referrer-Policy", "same-origin"},
		{"Cache-Control", "no-store"}, // The next server on this port has another profile.
	};
	for (size_t i = 0; i < ARRAY_LEN(headers); i++)
		server_response_add_header(response, headers[i][0], "%s", headers[i][1]);
}

static void answer_with_error(struct server_response *response, const struct error *err)
{
	response->status = MAX(response->status, BAD_REQUEST);
	if (response->status == UNAUTHORIZED)
		server_response_add_header(response, "WWW-Authenticate", GUARD_CHALLENGE);
	response->type = PLAIN_TEXT;
	response->file_name = NULL;
	buffer_deinit(&response->body);
	buffer_printf(&response->body, "stacktop: %s\n", error_message(err));
}

void routes_handle(void *context, const struct server_request *request,
		   struct server_response *response)
{
	const struct routes *routes = context;
	CLEANUP(query_deinit) struct query query;
	query_init(&query, request);
	struct exchange exchange = {routes->session, routes->guard, request, &query,
				    .response = response};
	CLEANUP(error_destroyp) struct error *err = guard_make_secret(exchange.nonce);
	add_safeguards(response, exchange.nonce);
	err = err ? err : dispatch(&exchange);
	if (response->is_under_way) {
		response->is_broken = err != NULL;
		return;
	}
	if (err)
		answer_with_error(response, err);
	compress_body(request, response);
}

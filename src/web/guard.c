#include "web/guard.h"

#include <arpa/inet.h>
#include <errno.h>
#include <limits.h>
#include <strings.h>
#include <sys/random.h>
#include <unistd.h>

#include "net/local_peer.h"

struct error *guard_make_secret(char text[TOKEN_CHARS + 1])
{
	uint8_t secret[TOKEN_CHARS / 2];
	if (getrandom(secret, sizeof(secret), 0) != sizeof(secret))
		return error_errno(errno, "cannot get random bytes");
	for (size_t i = 0; i < sizeof(secret); i++)
		snprintf(text + 2 * i, 3, "%02x", secret[i]);
	return NULL;
}

struct error *guard_init(struct guard *guard, const char *host, const struct http_server *server,
			 const struct options *options)
{
	*guard = (struct guard){host, &options->http_hosts, server->is_loopback};
	bool is_open = span_is(span_of(options->http_auth), "none");
	bool is_locked = span_is(span_of(options->http_auth), "token");
	if (*options->http_auth && !is_open && !is_locked)
		return error_new("http_auth: \"%s\" is not one of none, token", options->http_auth);
	// A proxy runs as a user of its own, and decides for itself whom it lets through.
	guard->checks_user =
		server->is_loopback && !is_open && !is_locked && options->http_hosts.len == 0;
	if (is_open || (server->is_loopback && !is_locked))
		return NULL;

	TRY(guard_make_secret(guard->token));
	// The ports of a host share their cookies.
	snprintf(guard->cookie, sizeof(guard->cookie), "stacktop_%u", server->port);
	return NULL;
}

bool guard_split_address(struct span address, struct span *host_out, struct span *port_out)
{
	size_t colon = span_ends_with(address, "]") ? NOT_FOUND : span_find_last_char(address, ':');
	*host_out = span_head(address, colon);
	*port_out = colon == NOT_FOUND ? SPAN("") : span_skip(address, colon + 1);
	if (span_ends_with(*host_out, "]") && span_strip_prefix(host_out, "["))
		host_out->len--;
	return colon != NOT_FOUND;
}

static char *host_of(struct span address)
{
	struct span host, port;
	guard_split_address(address, &host, &port);
	return span_to_string(host);
}

static bool is_proxy(const struct guard *guard, const char *host)
{
	vec_for_each (proxy, guard->proxies) {
		AUTO_FREE char *name = host_of(span_of(*proxy));
		if (strcasecmp(name, host) == 0)
			return true;
	}
	return false;
}

// A foreign name may have been pointed at this machine, so that its pages can read our answers.
// That cannot be done with an address.
static bool is_own_host(const struct guard *guard, const char *host)
{
	struct in_addr v4;
	struct in6_addr v6;
	if (strcasecmp(host, "localhost") == 0 || strcasecmp(host, guard->host) == 0)
		return true;
	if (inet_pton(AF_INET, host, &v4) == 1)
		return !guard->is_loopback || ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
	if (inet_pton(AF_INET6, host, &v6) == 1)
		return !guard->is_loopback || IN6_IS_ADDR_LOOPBACK(&v6);
	char machine[HOST_NAME_MAX + 1] = "";
	return !guard->is_loopback && gethostname(machine, HOST_NAME_MAX) == 0 &&
	       strcasecmp(host, machine) == 0;
}

// Its time does not tell how much of a guess was right.
static bool is_token(const struct guard *guard, const char *guess)
{
	if (strlen(guess) != TOKEN_CHARS)
		return false;
	unsigned difference = 0;
	for (size_t i = 0; i < TOKEN_CHARS; i++)
		difference |= (uint8_t)(guess[i] ^ guard->token[i]);
	return difference == 0;
}

static bool is_starter(uid_t user)
{
	uint64_t behind_sudo;
	return user == geteuid() ||
	       (geteuid() == 0 && span_to_u64(span_of(getenv("SUDO_UID")), 10, &behind_sudo) &&
		user == behind_sudo);
}

static struct error *check_user(const struct server_request *request)
{
	uid_t user;
	TRY(error_wrap(local_peer_user(request->socket, &user),
		       "cannot tell who is asking; start stacktop with -http_auth=token"));
	if (user == 0 || is_starter(user))
		return NULL;
	return error_new("this server answers only the user who started it; to let others in, "
			 "start it with -http_auth=token, or for a proxy with -http_host=NAME");
}

struct error *guard_check(const struct guard *guard, const struct server_request *request,
			  const struct query *query, struct server_response *response)
{
	AUTO_FREE char *host = host_of(span_of(server_request_header(request, "Host")));
	if (!is_own_host(guard, host) && !is_proxy(guard, host))
		return error_new("this server does not answer to the host name \"%s\"; if that is "
				 "your proxy, start stacktop with -http_host=%s",
				 host, *host ? host : "NAME");
	if (guard->checks_user)
		return check_user(request);
	if (!*guard->token || is_token(guard, server_request_cookie(request, guard->cookie)))
		return NULL;
	if (!is_token(guard, query_get(query, "token")))
		return error_new("this server needs a token: open the URL that stacktop printed, "
				 "or start it with -http_auth=none");
	server_response_add_header(response, "Set-Cookie", "%s=%s; Path=/; HttpOnly; SameSite=Lax",
				   guard->cookie, guard->token);
	return NULL;
}

struct error *guard_check_origin(const struct guard *guard, const struct server_request *request)
{
	// Programs other than browsers send neither header.
	struct span sender = span_of(server_request_header(request, "Sec-Fetch-Site"));
	if (sender.len && !span_is(sender, "same-origin") && !span_is(sender, "none"))
		return error_new("another site's page may not change anything here");
	struct span origin = span_of(server_request_header(request, "Origin")), scheme, address;
	span_cut(origin, "://", &scheme, &address);
	AUTO_FREE char *host = host_of(address);
	if (origin.len == 0 || span_is(address, server_request_header(request, "Host")) ||
	    is_proxy(guard, host))
		return NULL;
	return error_new("a page from %.*s may not change anything here; if that is your proxy, "
			 "start stacktop with -http_host=%s",
			 SPAN_ARG(origin), *host ? host : "NAME");
}

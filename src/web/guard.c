#include "web/guard.h"

#include <arpa/inet.h>
#include <errno.h>
#include <limits.h>
#include <strings.h>
#include <sys/random.h>
#include <unistd.h>

#include "codec/base64.h"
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
	*guard = (struct guard){host, &options->http_hosts, server->is_loopback,
				.is_secure = server->key};
	// The ports of a host share their cookies.
	snprintf(guard->cookie, sizeof(guard->cookie), "stacktop_%u", server->port);
	bool is_open = span_is(span_of(options->http_auth), "none");
	bool is_locked = span_is(span_of(options->http_auth), "token");
	if (*options->http_auth && !is_open && !is_locked)
		return error_new("http_auth: \"%s\" is not one of none, token", options->http_auth);
	// A proxy runs as a user of its own, and decides for itself whom it lets through.
	guard->checks_user =
		server->is_loopback && !is_open && !is_locked && options->http_hosts.len == 0;
	return is_open || (server->is_loopback && !is_locked) ? NULL
							      : guard_make_secret(guard->token);
}

void guard_require(struct guard *guard, const char *token)
{
	guard->given_token = token;
	guard->checks_user = false;
	*guard->token = '\0';
}

char *guard_url(const struct guard *guard, const struct http_server *server)
{
	bool is_ipv6 = strchr(guard->host, ':');
	return memory_printf("http%s://%s%s%s:%u%s%s", guard->is_secure ? "s" : "",
			     is_ipv6 ? "[" : "", guard->host, is_ipv6 ? "]" : "", server->port,
			     *guard->token ? "/?token=" : "", guard->token);
}

// Splits "host:port" or "[::1]:port", and drops the brackets. Returns whether there was a colon.
static bool split_address(struct span address, struct span *host_out, struct span *port_out)
{
	size_t colon = span_ends_with(address, "]") ? NOT_FOUND : span_find_last_char(address, ':');
	*host_out = span_head(address, colon);
	*port_out = colon == NOT_FOUND ? SPAN("") : span_skip(address, colon + 1);
	if (span_ends_with(*host_out, "]") && span_strip_prefix(host_out, "["))
		host_out->len--;
	return colon != NOT_FOUND;
}

struct error *guard_parse_address(const char *address, char **host_out, char **port_out)
{
	struct span host, port;
	uint64_t number = 0;
	if (!split_address(span_of(address), &host, &port) ||
	    (port.len && !span_to_u64(port, 10, &number)) || number > UINT16_MAX)
		return error_new("expected [HOST]:[PORT], such as :8080");
	*host_out = span_to_string(host.len ? host : SPAN("localhost"));
	*port_out = memory_printf("%u", (unsigned)number);
	return NULL;
}

static char *host_of(struct span address)
{
	struct span host, port;
	split_address(address, &host, &port);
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
static bool is_token(const char *token, struct span guess)
{
	if (guess.len != strlen(token))
		return false;
	unsigned difference = 0;
	for (size_t i = 0; i < guess.len; i++)
		difference |= (uint8_t)(guess.data[i] ^ token[i]);
	return difference == 0;
}

bool guard_has_credentials(const struct server_request *request, const char *token)
{
	struct span rest = span_of(server_request_header(request, "Authorization")), scheme, user;
	if (!span_next_word(&rest, &scheme))
		return false;
	if (scheme.len == strlen("Bearer") && strncasecmp(scheme.data, "Bearer", scheme.len) == 0)
		return is_token(token, span_trim(rest));
	CLEANUP(buffer_deinit) struct buffer pair = {0};
	return scheme.len == strlen("Basic") &&
	       strncasecmp(scheme.data, "Basic", scheme.len) == 0 && base64_decode(rest, &pair) &&
	       span_cut(buffer_span(&pair), ":", &user, &rest) && is_token(token, rest);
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

static bool has_token(const struct guard *guard, const char *token,
		      const struct server_request *request, const struct query *query,
		      struct server_response *response)
{
	if (is_token(token, span_of(server_request_cookie(request, guard->cookie))) ||
	    guard_has_credentials(request, token))
		return true;
	if (!is_token(token, span_of(query_get(query, "token"))))
		return false;
	server_response_add_header(response, "Set-Cookie",
				   "%s=%s; Path=/; HttpOnly; SameSite=Lax%s", guard->cookie, token,
				   guard->is_secure ? "; Secure" : "");
	return true;
}

struct error *guard_check(const struct guard *guard, const struct server_request *request,
			  const struct query *query, struct server_response *response)
{
	if (guard->given_token)
		return has_token(guard, guard->given_token, request, query, response)
			       ? NULL
			       : error_new(
					 "reading needs the server's read token, as the password under any name, as a Bearer token, or in the URL as ?token=");
	AUTO_FREE char *host = host_of(span_of(server_request_header(request, "Host")));
	if (!is_own_host(guard, host) && !is_proxy(guard, host))
		return error_new("this server does not answer to the host name \"%s\"; if that is "
				 "your proxy, start stacktop with -http_host=%s",
				 host, *host ? host : "NAME");
	if (guard->checks_user)
		return check_user(request);
	if (*guard->token && !has_token(guard, guard->token, request, query, response))
		return error_new("this server needs a token: open the URL that stacktop printed, "
				 "or start it with -http_auth=none");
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

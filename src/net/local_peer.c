#include "net/local_peer.h"

#include <errno.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include "base/file.h"

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

static void copy_address(const union address *address, void *host_out, uint16_t *port_out)
{
	bool is_v4 = address->any.sa_family == AF_INET;
	*port_out = is_v4 ? address->v4.sin_port : address->v6.sin6_port;
	if (is_v4)
		memcpy(host_out, &address->v4.sin_addr, sizeof(address->v4.sin_addr));
	else
		memcpy(host_out, &address->v6.sin6_addr, sizeof(address->v6.sin6_addr));
}

// SO_PEERCRED is for Unix sockets only, so this asks the kernel as ss(8) does.
struct error *local_peer_user(int connection, uid_t *user_out)
{
	union address own = {.v6 = {0}}, peer = {.v6 = {0}};
	if (getsockname(connection, &own.any, &(socklen_t){sizeof(own)}) != 0 ||
	    getpeername(connection, &peer.any, &(socklen_t){sizeof(peer)}) != 0)
		return error_errno(errno, "the connection has no address");

	struct {
		struct nlmsghdr header;
		struct inet_diag_req_v2 body;
	} request = {
		{sizeof(request), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST},
		{(uint8_t)own.any.sa_family, IPPROTO_TCP, .idiag_states = UINT32_MAX,
		 .id.idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}},
	};
	copy_address(&peer, request.body.id.idiag_src, &request.body.id.idiag_sport);
	copy_address(&own, request.body.id.idiag_dst, &request.body.id.idiag_dport);

	struct {
		struct nlmsghdr header;
		struct inet_diag_msg body;
	} reply = {0};
	CLEANUP(file_closep)
	int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
	if (kernel < 0 || send(kernel, &request, sizeof(request), 0) < 0 ||
	    recv(kernel, &reply, sizeof(reply), 0) < 0)
		return error_errno(errno, "cannot ask the kernel about sockets");

	// A socket that was closed has no inode, and would pass for root's. Where there is no such
	// connection, the kernel describes whoever listens on that port.
	if (reply.header.nlmsg_type != SOCK_DIAG_BY_FAMILY || !reply.body.idiag_inode ||
	    reply.body.idiag_state == TCP_LISTEN)
		return error_new("the kernel names no owner of the connection");
	*user_out = reply.body.idiag_uid;
	return NULL;
}

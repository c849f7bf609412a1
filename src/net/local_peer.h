// net/local_peer.h: who is at the other end of a TCP connection within this machine.
#pragma once

#include <sys/types.h>

#include "base/error.h"

// The user who owns the other end's socket. It is an error if that end is closed, or elsewhere.
struct error *local_peer_user(int connection, uid_t *user_out);

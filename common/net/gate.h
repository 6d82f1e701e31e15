/* Which public keys may connect: the ZAP handler of one ZeroMQ context, with a folder of NAME.pub
 * files for each role. Open it before the listeners and close it after them, all on one thread. */
#pragma once

#include "common/net/channel.h"
#include "common/net/keys.h"

/* ZAP's status codes are all that a peer is told of a failed handshake. */
enum gate_verdict {
    GATE_ADMITTED = 200,
    GATE_UNKNOWN_KEY = 400,
    GATE_OTHER_ROLE = 500, /* the key is good for the other socket */
};

struct gate *gate_open(void *zmq_context, struct error *error);

/* Accepts NULL. */
void gate_close(struct gate *gate);

/* Before binding: makes the socket a CURVE server that admits only the keys in `peer_keys`. The
 * User-Id of a message is then its sender's key. */
bool gate_guard(struct gate *gate, void *socket, const struct channel_options *options,
                struct error *error);

/* Handshakes wait until this socket's input is answered. */
void *gate_socket(const struct gate *gate);
void gate_answer(struct gate *gate);

/* Reads the role's folder again, as each handshake does. */
void gate_refresh(struct gate *gate, enum channel_role role);
bool gate_admits(const struct gate *gate, enum channel_role role, const struct key *key);

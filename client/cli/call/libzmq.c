/* Stands in for libzmq, which a command without a master has no use for. */
#include <zmq.h>

#include "common/base/on_demand.h"

static struct on_demand libzmq = {.soname = "libzmq.so.5"};

#define FORWARD(...) ON_DEMAND(libzmq, __VA_ARGS__)

FORWARD(void *, zmq_ctx_new, (void), )
FORWARD(int, zmq_ctx_term, (void *context), context)
FORWARD(int, zmq_has, (const char *what), what)
FORWARD(const char *, zmq_strerror, (int number), number)

FORWARD(void *, zmq_socket, (void *context, int type), context, type)
FORWARD(int, zmq_close, (void *s), s)
FORWARD(int, zmq_bind, (void *s, const char *to), s, to)
FORWARD(int, zmq_connect, (void *s, const char *to), s, to)
FORWARD(int, zmq_socket_monitor, (void *s, const char *to, int events), s, to, events)
FORWARD(int, zmq_getsockopt, (void *s, int key, void *value, size_t *size), s, key, value, size)
FORWARD(int, zmq_setsockopt, (void *s, int key, const void *to, size_t size), s, key, to, size)
FORWARD(int, zmq_send, (void *s, const void *bytes, size_t size, int flags), s, bytes, size, flags)

FORWARD(int, zmq_msg_init, (zmq_msg_t * m), m)
FORWARD(int, zmq_msg_init_data,
        (zmq_msg_t * m, void *bytes, size_t size, zmq_free_fn *release, void *owner), m, bytes,
        size, release, owner)
FORWARD(int, zmq_msg_close, (zmq_msg_t * m), m)
FORWARD(int, zmq_msg_send, (zmq_msg_t * m, void *s, int flags), m, s, flags)
FORWARD(int, zmq_msg_recv, (zmq_msg_t * m, void *s, int flags), m, s, flags)
FORWARD(void *, zmq_msg_data, (zmq_msg_t * m), m)
FORWARD(size_t, zmq_msg_size, (const zmq_msg_t *m), m)
FORWARD(int, zmq_msg_more, (const zmq_msg_t *m), m)
FORWARD(int, zmq_msg_get, (const zmq_msg_t *m, int key), m, key)
FORWARD(const char *, zmq_msg_gets, (const zmq_msg_t *m, const char *key), m, key)

FORWARD(int, zmq_curve_keypair, (char *public, char *secret), public, secret)
FORWARD(int, zmq_curve_public, (char *public, const char *secret), public, secret)
FORWARD(char *, zmq_z85_encode, (char *to, const uint8_t *from, size_t size), to, from, size)
FORWARD(uint8_t *, zmq_z85_decode, (uint8_t * to, const char *from), to, from)

/* Tells ThreadSanitizer what libzmq promises: a part is sent before it is received or freed. The
 * library is not instrumented, and its queues take no locks. The linker puts these around our
 * calls, and a part is known by the address of its bytes. */
#include <sanitizer/tsan_interface.h>
#include <stdlib.h>
#include <zmq.h>

#include "common/base/alloc.h"

int real_init_data(zmq_msg_t *part, void *bytes, size_t size, zmq_free_fn *dispose,
                   void *hint) __asm__("__real_zmq_msg_init_data");
int real_recv(zmq_msg_t *part, void *socket, int flags) __asm__("__real_zmq_msg_recv");
int ordered_init_data(zmq_msg_t *part, void *bytes, size_t size, zmq_free_fn *dispose,
                      void *hint) __asm__("__wrap_zmq_msg_init_data");
int ordered_recv(zmq_msg_t *part, void *socket, int flags) __asm__("__wrap_zmq_msg_recv");

struct disposal {
    zmq_free_fn *dispose;
    void *hint;
};

static void dispose_in_order(void *bytes, void *hint)
{
    __tsan_acquire(bytes);
    struct disposal *disposal = hint;
    disposal->dispose(bytes, disposal->hint);
    free(disposal);
}

/* Its sending follows at once. */
int ordered_init_data(zmq_msg_t *part, void *bytes, size_t size, zmq_free_fn *dispose, void *hint)
{
    void *disposal = alloc_copy(&(struct disposal){dispose, hint}, 1, sizeof(struct disposal));
    __tsan_release(bytes);
    return real_init_data(part, bytes, size, dispose_in_order, disposal);
}

int ordered_recv(zmq_msg_t *part, void *socket, int flags)
{
    const int size = real_recv(part, socket, flags);
    if (size >= 0)
        __tsan_acquire(zmq_msg_data(part));
    return size;
}

#include "client/embedded/module.h"

#include <stdlib.h>

#include "client/embedded/embedded.h"
#include "common/base/alloc.h"

struct module {
    struct embedded *embedded;
    struct message reply;
};

const char *module_version(void)
{
    return LLOYD_VERSION;
}

struct module *module_start(enum value_type type, size_t rows, size_t columns, void *values,
                            uint64_t *offsets, uint32_t *indices, double *weights, unsigned threads,
                            struct error *error)
{
    const struct table table = {type, rows, columns, values, offsets, indices, .weights = weights};
    struct embedded *embedded = embedded_start_on(&table, threads, error);
    return embedded ? alloc_copy(&(struct module){.embedded = embedded}, 1, sizeof(struct module))
                    : NULL;
}

void module_send(struct module *module, const void *head, size_t head_size, const void *body,
                 size_t body_size)
{
    struct message message = {.head = buffer_copy(head, head_size),
                              .body = body_size ? buffer_copy(body, body_size) : NULL};
    switchboard_send(embedded_switchboard(module->embedded), &message);
    message_release(&message);
}

bool module_receive(struct module *module, struct module_reply *reply)
{
    message_release(&module->reply);
    if (!switchboard_receive(embedded_switchboard(module->embedded), &module->reply))
        return false;
    const struct buffer *head = module->reply.head, *body = module->reply.body;
    *reply = (struct module_reply){head->bytes, body ? body->bytes : NULL, head->size,
                                   body ? body->size : 0};
    return true;
}

void module_stop(struct module *module)
{
    message_release(&module->reply);
    embedded_stop(module->embedded);
    free(module);
}

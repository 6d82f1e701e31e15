/* The embedded cluster as a module for the Python package, which speaks api.proto to it. No other
 * program may use it. embedded.py mirrors these declarations, and checks the version first. */
#pragma once

#include "common/base/error.h"
#include "common/table/table.h"

struct module_reply {
    const uint8_t *head, *body;
    size_t head_size, body_size;
};

struct module;

const char *module_version(void);

/* Borrows the arrays, which are a table's, until module_stop(). 0 threads is one per processor. */
struct module *module_start(enum value_type type, size_t rows, size_t columns, void *values,
                            uint64_t *offsets, uint32_t *indices, double *weights, unsigned threads,
                            struct error *error);

/* With a size of 0 there is no body. */
void module_send(struct module *module, const void *head, size_t head_size, const void *body,
                 size_t body_size);

/* As switchboard_receive(). The bytes last until the next call. */
bool module_receive(struct module *module, struct module_reply *reply);

void module_stop(struct module *module);

/* The worker's core: it owns shards and answers the master's step requests. It has one port, which
 * dials the master. */
#pragma once

#include "common/engine/view/view.h"
#include "common/wire/core.h"
#include "worker/vault/files.h"
#include "worker/vault/vault.h"

/* Everything here is borrowed. */
struct worker_options {
    const char *name;
    uint64_t id;   /* random and not 0: what it is known by, if the vault is new */
    size_t memory; /* what the master may plan with */
    struct engine engine;
    struct vault *vault;
    const struct files *files; /* NULL if it imports nothing */
    bool memory_is_limit;      /* `memory` is not merely all that the machine has */
};

struct worker;

/* Reads the vault, on the calling thread. */
struct worker *worker_open(const struct worker_options *options, struct error *error);

/* Only when no task is running. Accepts NULL. */
void worker_free(struct worker *worker);

struct core *worker_core(struct worker *worker);

/* Whether a master has admitted it, and still answers. */
bool worker_has_joined(const struct worker *worker);

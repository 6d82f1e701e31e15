/* The files that a worker may import. The core calls this only from tasks, one at a time. */
#pragma once

#include "common/base/pool.h"
#include "common/wire/tables.h"
#include "proto/steps.pb-c.h"

/* One call's work. The reply's parts go in the arena. */
struct errand {
    struct arena *arena;
    const atomic_bool *abandoned;
    /* For an import: is lent rows, and the number among all of the first. */
    bool (*store)(void *context, const struct table *rows, uint64_t offset, struct error *error);
    void *context;
};

struct files {
    /* Fills in the reply's files and refusals. */
    void (*probe)(const struct files *files, const Lloyd__Probe *request, Lloyd__Probed *reply,
                  const struct errand *errand);
    /* Fills in the reply's rows and censuses. */
    bool (*count)(const struct files *files, const Lloyd__Count *request, Lloyd__Counted *reply,
                  const struct errand *errand, struct error *error);
    /* Stores the rows in order, and fills in the reply's shape and schema. */
    bool (*import)(const struct files *files, const Lloyd__Import *request, Lloyd__Imported *reply,
                   const struct errand *errand, struct error *error);
    void (*close)(struct files *files);
};

/* Regular files under these folders, once every link and `..` is resolved. Borrows the pool. */
struct files *files_under(const char *const *folders, size_t folder_count, struct pool *pool,
                          struct error *error);

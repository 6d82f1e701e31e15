/* The files that a worker may import. The core calls this only from tasks, one at a time. */
#pragma once

#include "common/base/pool.h"
#include "common/wire/tables.h"
#include "proto/steps.pb-c.h"

/* Is lent the tables that were read, all of one kind. */
typedef bool rows_fn(void *context, const struct table *parts, size_t count, struct error *error);

struct files {
    /* Fills in the reply's files and refusals. */
    void (*probe)(const struct files *files, const Lloyd__Probe *request, Lloyd__Probed *reply,
                  struct arena *arena);
    /* Reads the files, fills in the reply's shape and schema, and hands the rows to `take`. */
    bool (*read)(const struct files *files, const Lloyd__Import *request, Lloyd__Imported *reply,
                 struct arena *arena, rows_fn *take, void *context, struct error *error);
    void (*close)(struct files *files);
};

/* Regular files under these folders, once every link and `..` is resolved. Borrows the pool. */
struct files *files_under(const char *const *folders, size_t count, struct pool *pool,
                          struct error *error);

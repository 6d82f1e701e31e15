/* Where the master keeps what must outlive it: the records of records.proto.
 *
 * The core calls a store only from tasks, and while it is being opened. Calls may come from several
 * threads at once. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"
#include "proto/records.pb-c.h"

struct record {
    Lloyd__RecordKind kind;
    uint64_t id;
    struct buffer *value; /* NULL to delete it */
};

typedef bool record_fn(void *context, const struct record *record, struct error *error);

struct store {
    /* All or nothing, and durable on return. */
    bool (*commit)(struct store *store, const struct record *records, size_t count,
                   struct error *error);
    /* Sets the value, for the caller to release, or leaves it NULL if there is none. */
    bool (*read)(struct store *store, struct record *record, struct error *error);
    /* Lends each record of a kind, by ascending id. */
    bool (*scan)(struct store *store, Lloyd__RecordKind kind, record_fn *visit, void *context,
                 struct error *error);
    void (*close)(struct store *store);
    /* Does what commits have put off so as to return sooner. NULL if they put off nothing. */
    void (*tidy)(struct store *store);
    bool instant; /* it never waits for a disk */
};

/* For the embedded cluster, and for tests. */
struct store *store_in_memory(void);

/* An SQLite database in the folder, made if need be. */
struct store *store_in_database(const char *folder, struct error *error);

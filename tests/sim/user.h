/* A client, as a core: it uploads, submits, waits, reads the labels and tidies up. It sends any
 * request again that goes unanswered, and starts an upload over. */
#pragma once

#include "tests/sim/world.h"

enum user_stage {
    USER_CREATING,
    USER_APPENDING,
    USER_SUBMITTING,
    USER_WAITING,
    USER_READING,
    USER_LISTING,
    USER_REMOVING,
    USER_DONE,
};

struct user {
    struct core core;
    struct world *world;
    const struct table *rows, *start;
    const size_t *shard_rows;
    Lloyd__Fit request;
    struct outcome outcome;

    enum user_stage stage;
    uint64_t asked, job;
    unsigned uploads, removed;
    size_t shards_sent, rows_sent;
};

/* The caller sets the rest, and may skip to a later stage. */
struct user user_new(struct world *world);

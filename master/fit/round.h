/* One step of a job: a request to the parts of the dataset, and their replies. A *part* is the
 * shards that one worker serves.
 *
 * The fit's machines see the cluster only through this. They read the replies to the step that has
 * finished, report it, and name the next step or leave none. */
#pragma once

#include <stdatomic.h>

#include "common/engine/shortlist.h"
#include "common/wire/tables.h"
#include "proto/api.pb-c.h"
#include "proto/steps.pb-c.h"

typedef Lloyd__StepInput__StepCase step_kind;
#define STEP(name) LLOYD__STEP_INPUT__STEP_##name
#define NO_STEP LLOYD__STEP_INPUT__STEP__NOT_SET

struct placed_shard {
    uint64_t offset, rows;
    size_t part;
};

struct part {
    bool asked;
    struct buffer *reply;      /* owned */
    Lloyd__StepOutput *output; /* the reply, unpacked into the round's arena */
};

/* A step sequence reports at most this many steps before it asks the workers again. */
#define MOST_REPORTS 4

/* How far a long step of the master's own has come. The loop reads it while the task runs. */
struct meter {
    _Atomic(const char *) step; /* static; NULL between such steps */
    atomic_size_t done, total;
};

static inline void meter_start(struct meter *meter, const char *step, size_t total)
{
    meter->done = 0;
    meter->total = total;
    meter->step = step;
}

struct round {
    struct shape shape;          /* of the dataset */
    uint64_t rough_values;       /* from its shards' bytes, so it must decide no result */
    struct shape seen;           /* of the rows that the steps are about */
    struct placed_shard *shards; /* in row order; owned */
    size_t shard_count;
    struct part *parts;
    size_t part_count;

    step_kind finished, next;
    struct arena arena; /* lasts until the next request has been packed */
    Lloyd__Progress reports[MOST_REPORTS];
    size_t report_count;
    struct meter meter;
};

/* A round starts zeroed but for its shape and `stored`. This gives it new parts, none of them asked
 * yet, and takes over the shards. */
void round_replan(struct round *round, struct placed_shard *shards, size_t shard_count,
                  size_t part_count);
void round_free(struct round *round);

/* Unpacks the replies, and makes their step the finished one. */
bool round_open(struct round *round, struct error *error);

/* Releases the replies, and all that borrows from them. */
void round_close(struct round *round);

/* Each returns true, so that a machine can end with it. */
bool round_ask(struct round *round, step_kind step);
bool round_ask_part(struct round *round, step_kind step, size_t part);

/* The texts must be static. `changed` and `cost` start unknown. */
Lloyd__Progress progress_of(Lloyd__Progress__Phase phase, const char *step, uint64_t done,
                            uint64_t total);
Lloyd__Progress *round_report(struct round *round, Lloyd__Progress__Phase phase, const char *step,
                              uint64_t done, uint64_t total);

/* The shape of centres, or of rows that were picked as centres. */
struct shape round_centres_shape(const struct round *round, size_t rows);

/* Borrows a table from a part's DataCollection. */
bool round_result(const struct round *round, size_t part, size_t position, struct shape shape,
                  struct table *table, struct error *error);

/* Puts the parts' PickedRows together, in the order drawn. `weights` may be NULL. */
bool round_gather_rows(const struct round *round, size_t count, struct table *rows, double *weights,
                       struct error *error);

/* Merges the parts' shortlists, whose two tables start at `position`, into a sorted one. */
bool round_gather_shortlist(const struct round *round, size_t position, size_t clusters,
                            struct shortlist *list, struct error *error);

/* Adds up a 1 x count table from each part. Each row seen must have added 1, or with `spare` more
 * than that, up to so much in all. */
bool round_add_counts(const struct round *round, size_t position, size_t count, uint64_t spare,
                      struct table *sums, struct error *error);

struct exact;
bool round_read_exact(Lloyd__Table *wire, struct exact *number, struct error *error);

/* Lloyd's iterations, from given centres to the last assignment. */
#pragma once

#include "common/engine/spread.h"
#include "common/exact/exact.h"
#include "master/fit/refill.h"

#define MOST_HISTORY 1000

struct lloyd_rules {
    uint64_t max_iterations;
    double tolerance;
    enum {
        EMPTY_RELOCATE,
        EMPTY_DROP,
        EMPTY_KEEP
    } empty;       /* the first two as in Fit */
    bool is_trial; /* part of the initialisation */
    /* For the Measure that ends it: */
    Lloyd__Measure__Spreads spreads;
    uint64_t seed;
    bool is_last, unsurveyed;
};

struct lloyd {
    /* Set by the caller, and borrowed: */
    const struct grid *grid;
    const struct metric *metric;
    struct pool *pool;
    const atomic_bool *stopped; /* ends it after the current iteration */

    struct lloyd_rules rules;

    /* The result, once no step is asked for: */
    struct table centres, sizes;
    struct exact cost;
    struct spread *spreads;
    uint64_t iterations, history[MOST_HISTORY]; /* of the rows that changed cluster */
    bool converged, cycling;
    bool needs_survey; /* in place of the rest */

    /* What the workers are told, as in the message Centres: */
    uint64_t version, since;
    struct cluster_rows moved; /* its rows may be the centres, borrowed */
    struct table previous;

    struct update *update; /* NULL until a pass has given whole sums */
    uint64_t changed;
    struct table landmark; /* earlier centres, to notice a cycle by */
    struct refill_plan plan;
    bool ending;
};

/* Takes over the centres, and forgets any run before. */
bool lloyd_begin(struct lloyd *lloyd, struct lloyd_rules rules, struct table *centres,
                 struct round *round);

/* Instead, goes on from a checkpoint. */
bool lloyd_resume(struct lloyd *lloyd, struct lloyd_rules rules, const struct buffer *checkpoint,
                  struct round *round, struct error *error);

/* Measures a run that has ended once more, as the fit's last step. The workers have had other
 * centres since, up to `version`. */
bool lloyd_conclude(struct lloyd *lloyd, Lloyd__Measure__Spreads spreads, uint64_t version,
                    struct round *round);

/* A packed Checkpoint, or NULL unless it is between two iterations. */
struct buffer *lloyd_checkpoint(const struct lloyd *lloyd, const struct round *round);

/* Takes in the finished step, and asks for the next, or for none when the result is ready. */
bool lloyd_advance(struct lloyd *lloyd, struct round *round, struct error *error);

/* Fills in the next step's input. `whole` is for a worker that has lost its state. */
void lloyd_request(const struct lloyd *lloyd, const struct round *round, bool whole, void *input,
                   struct arena *arena);

/* The current centres, for any step that needs the rows labelled. */
Lloyd__Centres *lloyd_wire_centres(const struct lloyd *lloyd, bool whole, struct arena *arena);

/* After the latest assignment. */
size_t lloyd_empty_clusters(const struct lloyd *lloyd);

/* Leaves it as the caller set it, but for the version. */
void lloyd_free(struct lloyd *lloyd);

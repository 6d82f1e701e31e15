/* Lloyd's iterations, from given centres to the last assignment. */
#pragma once

#include "common/exact/exact.h"
#include "master/fit/refill.h"

struct lloyd {
    /* Set by the caller, and borrowed: */
    const Lloyd__Fit *request;
    const struct grid *grid;
    const struct metric *metric;
    struct pool *pool;
    const atomic_bool *stopped; /* ends it after the current iteration */

    /* The result, once no step is asked for: */
    struct table centres, sizes;
    struct exact cost;
    uint64_t iterations;
    bool converged, cycling;

    /* What the workers are told, as in the message Centres: */
    uint64_t version, since;
    struct cluster_rows moved;
    struct table previous;

    struct update *update;
    uint64_t update_plan; /* of the round whose parts the update has sums from */
    uint64_t changed;
    struct table landmark; /* earlier centres, to notice a cycle by */
    struct refill_plan plan;
    bool ending;
};

/* Takes over the centres. */
bool lloyd_begin(struct lloyd *lloyd, struct table *centres, struct round *round);

/* Instead, goes on from a checkpoint. */
bool lloyd_resume(struct lloyd *lloyd, const struct buffer *checkpoint, struct round *round,
                  struct error *error);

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

void lloyd_free(struct lloyd *lloyd);

/* Lloyd's iterations, from given centres to the last assignment. */
#pragma once

#include "master/fit/refill.h"

struct lloyd {
    /* Set by the caller, and borrowed: */
    const Lloyd__Fit *request;
    const struct grid *grid;
    struct pool *pool;

    /* The result, once no step is asked for: */
    struct table centres, sizes;
    double cost;
    uint64_t iterations;
    bool converged;

    /* What the workers are told, as in the message Centres: */
    uint64_t version, since;
    struct cluster_rows moved;
    struct table previous;

    struct update *update;
    uint64_t changed;
    struct refill_plan plan;
    bool ending;
};

/* Takes over the centres. */
bool lloyd_begin(struct lloyd *lloyd, struct table *centres, struct round *round);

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

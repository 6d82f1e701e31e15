/* Runs the breaths of breathing.h, as a sequence of steps.
 *
 * Where a coreset of modest size has plenty of rows for each centre and column, the master fetches
 * one and breathes on that, and polishes the clusters if they are small. Otherwise the workers run
 * each Lloyd on all their rows, and breaths are shorter. effort.h chooses. */
#pragma once

#include "master/fit/breathing.h"
#include "master/fit/effort.h"
#include "master/fit/lloyd.h"

struct refine {
    struct lloyd *lloyd; /* borrowed, to run the workers' iterations */
    struct breathing breathing;
    double row_values;
    uint64_t most_breaths_on_many_rows; /* these two as in effort.h */
    bool start_may_be_best;             /* so a coreset's centres must beat it on all the rows */
    enum {
        REFINE_WEIGHING, /* the start, to draw a coreset by */
        REFINE_DRAWING,
        REFINE_CHECKING, /* a coreset's centres against the start */
        REFINE_SETTLING,
        REFINE_FETCHING,
        REFINE_SPREADING, /* with the added centres */
    } state;
    struct effort effort;
    struct shortlist coreset;
    struct table start;
    double start_cost;
    struct table centres; /* at the end, the result */
};

/* The caller has set the members before `state`, and of the breathing only its engine, treatment
 * and seed. This takes over the centres. It asks for no step if there is nothing to gain. */
bool refine_begin(struct refine *refine, struct table *centres, struct round *round);

/* Takes in the finished step, and asks for the next, or for none when the centres are ready. */
bool refine_advance(struct refine *refine, struct round *round, struct error *error);

void refine_request(const struct refine *refine, const struct round *round, bool whole, void *input,
                    struct arena *arena);

void refine_free(struct refine *refine);

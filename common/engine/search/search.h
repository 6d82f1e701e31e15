/* Finding rows' nearest centres: the one interface that every strategy sits behind.
 *
 * A strategy may skip only what provably loses, so all give the answers of plain.c. A search is
 * aimed at a set of centres, and then asked about each block exactly once, from any thread. It
 * borrows the view, and the centres until it is aimed again. */
#pragma once

#include "common/engine/view/centres.h"
#include "common/engine/view/pairs.h"

#define MOST_TRIALS PANEL_LANES

enum aim {
    AIM_FIRST_PASS,  /* reassign(), with no row labelled yet */
    AIM_NEXT_PASS,   /* reassign(), after the centres of the pass before have moved */
    AIM_ONLY_PASS,   /* reassign(), with nothing kept from a pass before, or for one after */
    AIM_FIRST_SEEDS, /* challenge(), with every distance infinite */
    AIM_MORE_SEEDS,  /* challenge(), with centres to add to the seeds so far */
    AIM_TRIALS,      /* challenge(), with up to MOST_TRIALS centres that are not added */
};

/* A block's rows' nearest seeds so far. */
struct standing {
    const int32_t *seeds;
    const double *distances;
};

struct search;

struct strategy {
    void (*prepare)(struct search *search);
    /* Lists the rows whose nearest centre is not their label, with that centre. In an only
     * pass, where nobody counts the moves, it may set the labels instead. */
    void (*reassign)(struct search *search, const struct block *block, unsigned thread,
                     int32_t *labels, struct pairs *moves);
    /* Lists the rows that a centre is strictly nearer to than their seed, with the distance: the
     * nearest such centre, or for trials each one. */
    void (*challenge)(struct search *search, const struct block *block, unsigned thread,
                      struct standing standing, struct pairs *hits);
    void (*free)(struct search *search);
    bool measures_in_only_pass; /* and leaves each row's distance in the moves, by row */
};

/* The first member of each strategy's own state. */
struct search {
    const struct strategy *strategy;
    const struct view *view;
    const struct centres *centres;
    enum aim aim;
    double *distances; /* to all the centres, for each thread */
    size_t distances_stride;
};

/* Picks the best strategy for the view. */
struct search *search_new(const struct view *view);
void search_aim(struct search *search, const struct centres *centres, enum aim aim);
void search_free(struct search *search);

/* The bytes that a strategy may use. */
size_t search_memory(const struct view *view);
size_t search_default_memory(size_t rows, size_t values);

/* The distances from a row to all the centres, good until this thread's next call. */
double *search_distances(const struct search *search, const struct block *block, unsigned thread,
                         pick_t row);

static inline bool aims_afresh(const struct search *search)
{
    return search->aim == AIM_FIRST_PASS || search->aim == AIM_ONLY_PASS ||
           search->aim == AIM_FIRST_SEEDS;
}

static inline bool aims_at_seeds(const struct search *search)
{
    return search->aim >= AIM_FIRST_SEEDS;
}

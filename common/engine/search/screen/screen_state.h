/* What the screen's parts share. */
#pragma once

#include "common/engine/search/screen/clumps.h"
#include "common/engine/search/screen/contest.h"
#include "common/engine/search/screen/history.h"
#include "common/engine/search/screen/relief.h"
#include "common/engine/search/screen/sketch.h"
#include "common/engine/search/screen/sweeper.h"
#include "common/engine/search/search.h"

struct screen {
    struct search search;
    struct lattice lattice;
    size_t memory_left; /* after the points */
    struct roster *roster;
    struct sweeper *sweeper;  /* for the roster, unless bounds or a scan will do */
    struct contest *contests; /* for each thread */
    int16_t *upper;           /* for each row */
    int16_t *gaps; /* to the roster's groups, from older seeds or its own centres; or NULL */

    /* Lloyd's passes: */
    size_t bounded;          /* the first so many blocks keep their bounds from one to the next */
    int32_t *own_slots;      /* for each of their rows */
    int16_t *lower;          /* a block's `struct bounds` after another's */
    struct history *history; /* NULL if the bounds have no stamps */
    uint8_t *stamps;
    struct relief *relief;

    /* Seeding: */
    struct points seeds;
    size_t seed_count, seed_capacity;
    size_t gap_count;
    struct sketch *sketch; /* made once enough single seeds have come; may stay NULL */
    struct clumps *clumps; /* for single seeds, if the points are very short */
};

void passes_forget(struct screen *screen);
void passes_prepare(struct screen *screen);
void passes_reassign(struct search *search, const struct block *block, unsigned thread,
                     int32_t *labels, struct pairs *moves);

void seeds_forget(struct screen *screen);
void seeds_prepare(struct screen *screen);
void seeds_challenge(struct search *search, const struct block *block, unsigned thread,
                     struct standing standing, struct pairs *hits);

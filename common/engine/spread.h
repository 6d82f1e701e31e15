/* How a cluster's rows lie around its centre. Those of any split of the rows merge to the same
 * bits. */
#pragma once

#include "common/exact/binned.h"

#define SPREAD_MEMBERS 4

/* A row that scores its cost over a random fraction, so is drawn about in proportion to that cost.
 * With a score of 0 there is none. */
struct member {
    double score;
    uint64_t row;
};

struct spread {
    struct binned weight, cost, distance;  /* the last two weighted too */
    struct member members[SPREAD_MEMBERS]; /* the highest scores first */
};

#define SPREAD_CELLS (sizeof(struct spread) / sizeof(int64_t))

static inline void spread_offer(struct spread *spread, struct member member)
{
    if (member.score < spread->members[SPREAD_MEMBERS - 1].score)
        return;
    for (struct member *held = spread->members;
         member.score > 0 && held < spread->members + SPREAD_MEMBERS; held++)
        if (member.score > held->score || (member.score == held->score && member.row < held->row)) {
            const struct member displaced = *held;
            *held = member;
            member = displaced;
        }
}

static inline void spread_merge(struct spread *spread, const struct spread *other)
{
    binned_merge(&spread->weight, other->weight);
    binned_merge(&spread->cost, other->cost);
    binned_merge(&spread->distance, other->distance);
    for (size_t i = 0; i < SPREAD_MEMBERS; i++)
        spread_offer(spread, other->members[i]);
}

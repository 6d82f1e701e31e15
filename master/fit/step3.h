/* step3Master: draws points in the total error, and tells each shard those that fell in its own.
 * Step 4 turns them into rows, which are thereby drawn in proportion to their squared distance. */
#pragma once

#include "common/exact/exact.h"
#include "master/fit/round.h"

/* The most that one step may draw, so that its message stays within the limit. */
#define MOST_DRAWS ((size_t)1 << 21)

/* oneDAL's inputOfStep3FromStep2, as a running total. */
struct shard_errors {
    struct exact *before; /* each shard, and then after the last; in the round's arena */
    double total;
};

struct draws {
    struct table table; /* a row for each, as Step4Local has them, by shard */
    size_t *starts;     /* of each shard's rows */
};

/* Collects the replies to step2Local. */
bool step3_read_errors(struct round *round, struct shard_errors *errors, struct error *error);

/* Draws numbers `first` to `first + count` of the seed's stream, and asks the parts that they fall
 * in for step4Local. The total error must be above 0. */
struct draws step3_master(struct round *round, const struct shard_errors *errors, uint64_t seed,
                          size_t first, size_t count);

/* oneDAL's outputOfStep3ForStep4. It borrows the draws. */
Lloyd__KeyValueDataCollection *step3_output(const struct round *round, const struct draws *draws,
                                            struct arena *arena);

void draws_free(struct draws *draws);

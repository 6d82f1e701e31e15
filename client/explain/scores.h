/* How good a clustering is, by the job's metric and scaling. docs/guide.md has the definitions.
 * Only correctly rounded operations go into a score, in a fixed order. */
#pragma once

#include "client/explain/clustering.h"
#include "common/base/pool.h"

/* One k of a sweep. A score is NaN where it has no value, as for a single cluster. */
struct trial {
    uint64_t k;      /* as asked for */
    size_t clusters; /* as found, which may be fewer */
    uint64_t smallest, largest, iterations;
    bool converged;
    double cost, silhouette, davies_bouldin, calinski_harabasz;

    /* For the silhouette: */
    int32_t *labels; /* of the sample */
    bool *single;    /* by cluster: whether it has one row in all */
};

/* Of a fit that was explained. It borrows nothing, and has no silhouette yet. */
struct trial trial_new(uint64_t k, const struct clustering *clustering, struct pool *pool);
void trial_free(struct trial *trial);

/* Gives each trial its silhouette. They all labelled the sample that `any` has, so that its
 * distances are worked out only once. */
void trials_add_silhouettes(struct trial *trials, size_t count, const struct clustering *any,
                            struct pool *pool);

#include "client/explain/choice.h"

/* Silhouettes. */
#define WEAK 0.25
#define STRONG 0.7

/* NaN if it has none. */
static double merit_of(const struct trial *trial)
{
    /* Clusters of equal rows cannot be bettered, unless many are just single rows. */
    if (trial->cost == 0 && trial->silhouette >= STRONG)
        return INFINITY;
    return trial->silhouette * fabs(trial->silhouette) * trial->calinski_harabasz;
}

static const char *doubt_about(const struct trial *best, const struct trial *first,
                               const struct trial *last)
{
    if (best == last && best != first && best->cost > 0)
        return "It is the largest k that was tried, so a larger one may be better.";
    if (best == first && best != last && best->k > 2)
        return "It is the smallest k that was tried, so a smaller one may be better.";
    if (best->silhouette < WEAK)
        return "Its silhouette is low: the clusters overlap, or the rows have no clear ones.";
    return NULL;
}

struct choice choose_trial(const struct trial *trials, size_t count)
{
    const struct trial *const last = trials + count - 1;
    const struct trial *best = NULL;
    for (const struct trial *trial = trials; trial <= last; trial++)
        if (trial->silhouette > (best ? best->silhouette : -INFINITY))
            best = trial;
    for (const struct trial *trial = best; trial && trial <= last; trial++)
        if (merit_of(trial) > merit_of(best))
            best = trial;
    return (struct choice){best, best ? doubt_about(best, trials, last) : NULL};
}

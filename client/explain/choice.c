#include "client/explain/choice.h"

/* Silhouettes. */
#define WEAK 0.25
#define STRONG 0.7

/* Beyond the true k, each further centre halves a cluster, whose rows lose half of their silhouette
 * or more, and Calinski-Harabasz falls. On a plateau these shares of either are lost, and kept. */
#define PLATEAU_LOSES 0.4
#define PLATEAU_KEEPS 0.9

/* NaN if it has none. */
static double merit_of(const struct trial *trial)
{
    /* Clusters of equal rows cannot be bettered, unless many are just single rows. */
    if (trial->cost == 0 && trial->silhouette >= STRONG)
        return INFINITY;
    return trial->silhouette * fabs(trial->silhouette) * trial->calinski_harabasz;
}

/* A few centres see many clusters as an even spread, where one k is about as good as another. */
static bool is_on_a_plateau(const struct trial *best, const struct trial *last)
{
    const double halved = 1 - (double)best->k / (double)last->k;
    return best->silhouette < STRONG &&
           last->silhouette > best->silhouette * (1 - PLATEAU_LOSES * halved) &&
           last->calinski_harabasz > best->calinski_harabasz * PLATEAU_KEEPS;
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
    if (is_on_a_plateau(best, last))
        return "The largest k that was tried scores almost as well: there may be many more "
               "clusters, or no clear ones.";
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

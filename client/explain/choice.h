/* Which k of a sweep to suggest.
 *
 * The silhouette is the better judge, but it merges clusters that are near each other and far from
 * the rest. Calinski-Harabasz does not, but favours few clusters in many columns. So it may only
 * argue for more: from the k with the best silhouette up, the suggestion has the highest product of
 * Calinski-Harabasz and the silhouette's square. */
#pragma once

#include "client/explain/scores.h"

struct choice {
    const struct trial *trial; /* NULL if none has a silhouette */
    const char *doubt;         /* a sentence, or NULL */
};

/* The trials are in ascending order of k, and a tie goes to the first. */
struct choice choose_trial(const struct trial *trials, size_t count);

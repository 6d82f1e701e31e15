/* Which k of a sweep to suggest.
 *
 * The silhouette alone merges clusters that are near each other but far from the rest, and
 * Calinski-Harabasz alone favours few clusters in many columns and many in few. The suggestion has
 * the highest product of the second and the square of the first. */
#pragma once

#include "client/explain/scores.h"

struct choice {
    const struct trial *trial; /* NULL if none has two clusters to compare */
    const char *doubt;         /* a sentence, or NULL */
};

/* The trials are in ascending order of k, and a tie goes to the first. */
struct choice choose_trial(const struct trial *trials, size_t count);

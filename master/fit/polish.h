/* Moves single rows between clusters, after Hartigan.
 *
 * A row draws its own centre towards itself, so Lloyd leaves it there even if the move would lower
 * the cost once both means have followed. The fewer rows a cluster has and the wider they are, the
 * more is gained by counting that in. */
#pragma once

#include "master/fit/local.h"

/* Its centres must be plain means under a sum of squares. */
bool polish_suits(const struct metric *metric);

/* Moves rows from their nearest centres, and the centres after them. Returns false if it was
 * stopped. */
bool polish(struct local *local, struct table *centres);

/* step5Master: reduces the candidates of k-means|| to k centres, by greedy k-means++ and then
 * Lloyd, with each candidate weighted by its rating. It runs on the same engine as the workers. */
#pragma once

#include "common/engine/view/view.h"
#include "master/fit/round.h"

/* Gives fewer than k centres if fewer candidates are rated. Returns false if it was stopped. */
bool step5_master(const struct engine *engine, const struct treatment *treatment,
                  const struct table *candidates, const int64_t *ratings, size_t k, uint64_t seed,
                  struct meter *meter, struct table *centres);

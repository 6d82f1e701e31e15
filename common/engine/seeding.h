/* What k-means++ and k-means|| know about each row while they choose seeds: its nearest seed and
 * the distance. This is oneDAL's internalInput.
 *
 * A row's share of the error is weight x distance. A seeding borrows its search. Once a call has
 * returned false, for being stopped, the seeding can only be freed. */
#pragma once

#include "common/engine/search/search.h"
#include "common/exact/exact.h"

/* What all the ratings should add up to at most, give or take one for each row. */
#define MOST_RATING 0x1p40

struct seeding;

struct seeding *seeding_new(struct search *search);
void seeding_free(struct seeding *seeding);

/* Adds seeds, which are numbered in order. A tie stays with the older. */
bool seeding_add(struct seeding *seeding, const struct table *seeds);
size_t seeding_count(const struct seeding *seeding);

/* What follows needs at least one seed. */

struct exact seeding_error(const struct seeding *seeding, size_t shard);

/* The global number of the shard's first row at which the running error exceeds `target`, which
 * must be below the shard's error. */
uint64_t seeding_find(const struct seeding *seeding, size_t shard, struct exact target);

/* For each seed, the weight of the rows nearest to it: each row's in whole `unit`s, rounded up. */
struct table seeding_ratings(const struct seeding *seeding, double unit);

/* Which of up to MOST_TRIALS seeds would lower the error most; the first, if they tie. */
bool seeding_best_trial(struct seeding *seeding, const struct table *trials, size_t *best);

/* The points again, in four bits a coordinate. k-means++ tries every row against one seed at a
 * time, which is all waiting for memory, so a quarter of the bytes is a quarter of the time. A
 * sketch only gives lower bounds, and a few rows in a hundred get past it. It borrows its lattice.
 *
 * A point is within a measured error of its sketch s (q - 7.5), with q its nibbles and s its step,
 * and the seed within another of t w, with w in int8. The distance between those two comes from
 * integer products and a length that is rounded down, and the bound is that less both errors. */
#pragma once

#include "common/engine/search/screen/lattice.h"

struct sketch;

/* NULL if it would not pay, or does not fit in `memory`. */
struct sketch *sketch_new(const struct lattice *lattice, size_t memory);
void sketch_free(struct sketch *sketch);

void sketch_aim(struct sketch *sketch, struct points seed);

/* Lower bounds on the distances from a block's points to the seed. A block is sketched when it is
 * first asked about. */
void sketch_distances(struct sketch *sketch, const struct block *block, struct points points,
                      int16_t *distances);

/* The points again, in four bits a coordinate. k-means++ tries every row against one seed at a
 * time, which is all waiting for memory, so a quarter of the bytes is a quarter of the time. A
 * sketch only gives lower bounds, and a few rows in a hundred get past it. It borrows its lattice.
 *
 * A point is p = s (q - 7.5) + a, with q its nibbles, s its step and |a| <= e_row. The seed is
 * c = t w + b, with w in int8 and |b| = e_seed. Then p.c = s t (q - 7.5).w + (p - a).b + a.c, and
 * the last two terms are at most (POINT_RADIUS + e_row) e_seed + e_row |c|. */
#pragma once

#include "common/engine/screen/lattice.h"

struct sketch;

/* NULL if it would not pay, or does not fit in `memory`. */
struct sketch *sketch_new(const struct lattice *lattice, size_t memory);
void sketch_free(struct sketch *sketch);

void sketch_aim(struct sketch *sketch, struct points seed);

/* Lower bounds on the distances from a block's points to the seed. A block is sketched when it is
 * first asked about. */
void sketch_distances(struct sketch *sketch, const struct block *block, struct points points,
                      int16_t *distances);

/* Random draws that are a pure function of the seed, their purpose and their index (Philox4x64),
 * so that any process can repeat any draw with no state. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/exact/exact.h"

/* The values are part of what a seed means: do not renumber them. */
enum random_purpose {
    RANDOM_SAMPLE = 0, /* only ever affects speed */
    RANDOM_STEP1_ROWS = 1,
    RANDOM_STEP3_TARGETS = 2,
    RANDOM_STEP5_TARGETS = 3,
    RANDOM_LOTTERY = 4,
    RANDOM_TRAINING_ROWS = 5,
    RANDOM_EXPLAINED_ROWS = 6,
    RANDOM_RESTARTS = 7,
    RANDOM_CORESET = 8,
    RANDOM_BREATHS = 9,
    RANDOM_MEMBERS = 10,
};

struct random_stream {
    uint64_t seed;
    enum random_purpose purpose;
};

uint64_t random_below(struct random_stream stream, uint64_t index, uint64_t limit);

/* Draws `count` different numbers below `limit`, in order. */
void random_distinct(struct random_stream stream, uint64_t limit, size_t count, uint64_t *drawn);

/* The same numbers, as a bit for each number below the limit. The caller frees them. */
uint64_t *random_subset(struct random_stream stream, uint64_t limit, size_t count);

/* Draws `first` to `first + count`, each uniform strictly between 0 and 1. */
void random_fractions(struct random_stream stream, uint64_t first, size_t count, double *fractions);

/* -ln of such a fraction, to 10 digits and without libm. */
double random_exponential(double fraction);

/* A uniform point in [0, total), for a total above 0. */
struct exact random_target(struct random_stream stream, uint64_t index, double total);

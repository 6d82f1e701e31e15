/* Clusters' means that follow single rows as they come and go. They are rough, and serve only to
 * choose moves by. They borrow the rows. */
#pragma once

#include "master/fit/local.h"

/* The first member of each layout's own state. */
struct means {
    size_t count;
    double *weights;   /* of the clusters */
    double *distances; /* padded with infinities */
    /* Sets the row's squared distances. Returns how far off they may be. */
    double (*measure)(struct means *means, const struct block *block, pick_t row);
    /* A negative weight takes the row out. */
    void (*include)(struct means *means, const struct block *block, pick_t row, int32_t cluster,
                    double weight);
    void (*free)(struct means *means);
};

/* Of the clusters that the labels give. `centres` are those that the labels came from. */
struct means *means_new(const struct local *local, const struct table *centres,
                        const int32_t *labels);
void means_free(struct means *means);

/* A few rows that the master holds itself, such as step 5's candidates, on the same engine as the
 * workers have. It borrows the rows and their weights. Calls return false if they were stopped. */
#pragma once

#include "common/engine/measure.h"

struct local {
    struct view *view;
    struct search *search;
    struct grid grid; /* made when it is first needed */
    const struct table *rows;
};

/* When to stop iterating. */
struct patience {
    uint64_t iterations;
    double tolerance; /* the share of the rows that may still change cluster */
};

/* The rows are addends in doubles. Their annex has their weights, if any. */
struct local local_new(const struct engine *engine, const struct treatment *treatment,
                       const struct table *rows);
void local_free(struct local *local);

/* Lloyd's iterations, in which an empty cluster keeps its centre. Unless `measurement` is NULL, it
 * then measures the rows. Free that even if it was stopped. */
bool local_settle(struct local *local, struct patience patience, struct table *centres,
                  struct wishes wishes, struct measurement *measurement);

/* The same, and gives only each cluster's weight. */
bool local_spread(struct local *local, struct patience patience, struct table *centres,
                  double *weights);

/* A column of VALUE_I32. */
bool local_label(struct local *local, const struct table *centres, struct table *labels);

/* Moves each centre to the mean of the rows with its label, if there are any. */
bool local_average(struct local *local, const int32_t *labels, struct table *centres);

/* A finished fit, as the rest of this folder reads it. All of it comes from the job's result, never
 * from the dataset, so an explanation is the same wherever the rows are. */
#pragma once

#include "client/lib/client.h"
#include "common/engine/view/metric.h"

/* Borrows the result and the names. *Measured* rows are scaled as the job's distances saw them.
 *
 * Of sparse data it leaves out the columns in which no centre or sampled row has a value, as most
 * hashed ones are. So only clustering_column_name() tells which column of the data one is. */
struct clustering {
    const struct fit_result *result;
    const struct string_list *names; /* of the columns; may be empty */
    unsigned first_number;           /* of columns that have no names */
    const struct metric *metric;
    size_t k, columns;
    uint32_t *sources; /* each column's place in the data; NULL if that is dense */
    uint64_t rows;
    bool weighted;
    double weight;  /* of all rows */
    double *shares; /* of that, by cluster */

    struct table centroids; /* in the data's units */
    double *means;          /* of all rows, likewise */

    struct table centres, sample; /* measured; the sample may have no rows */
    double *middle;               /* the means, measured */
};

/* `columns` describes those that the job used. */
struct clustering clustering_new(const struct fit_result *result, const Lloyd__View *view,
                                 const struct input *columns);
void clustering_free(struct clustering *clustering);

/* The mean distance from a cluster's rows to its centre, or NaN if the fit was not explained. */
double clustering_spread(const struct clustering *clustering, size_t cluster);

/* The caller frees it. */
char *clustering_column_name(const struct clustering *clustering, size_t column);

/* Every cluster's number, by falling size. The caller frees them. */
size_t *largest_first(const uint64_t *sizes, size_t k);

/* A value in a table of doubles, dense or sparse. */
double cell_at(const struct table *table, size_t row, size_t column);

/* Goes through every column, with how far a cluster's centre lies above the middle, as measured. */
struct gaps {
    size_t column;
    double gap;
    const struct clustering *clustering;
    struct row centre;
    size_t next_column, next_stored;
};

static inline struct gaps gaps_of(const struct clustering *clustering, size_t cluster)
{
    return (struct gaps){.clustering = clustering,
                         .centre = table_row(&clustering->centres, cluster)};
}

static inline bool gaps_next(struct gaps *g)
{
    if (g->next_column == g->clustering->columns)
        return false;
    g->column = g->next_column++;
    const bool stored = g->next_stored < g->centre.count &&
                        (!g->centre.indices || g->centre.indices[g->next_stored] == g->column);
    g->gap = (stored ? ((const double *)g->centre.values)[g->next_stored++] : 0) -
             g->clustering->middle[g->column];
    return true;
}

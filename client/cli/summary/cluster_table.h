/* A summary's table of clusters: all of a few, or else the largest. */
#pragma once

#include <stdio.h>

#include "client/explain/clustering.h"

/* With each cluster's spread, and the columns that set it apart. */
void cluster_table_explain(const struct clustering *clustering, FILE *stream);

/* With the centroids' first few columns instead. Returns whether it left any out. */
bool cluster_table_print(const struct table *centroids, const uint64_t *sizes,
                         const struct string_list *names, FILE *stream);

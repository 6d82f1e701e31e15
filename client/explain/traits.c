#include "client/explain/traits.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"

/* Of the strongest trait. With so few columns that all fit, none is left out. */
#define LEAST_STRENGTH 0.25
/* One column decides if the others have less than this share of the variance each, and together. */
#define SHARE_OF_EACH_OTHER 0.01
#define SHARE_OF_ALL_OTHERS 0.25

void leaders_offer(struct leaders *leaders, size_t column, double score)
{
    if (leaders->count == leaders->wanted && score <= leaders->scores[leaders->count - 1])
        return;
    size_t place = leaders->count < leaders->wanted ? leaders->count++ : leaders->count - 1;
    for (; place && leaders->scores[place - 1] < score; place--) {
        leaders->columns[place] = leaders->columns[place - 1];
        leaders->scores[place] = leaders->scores[place - 1];
    }
    leaders->columns[place] = column;
    leaders->scores[place] = score;
}

struct traits traits_of(const struct clustering *clustering, size_t cluster)
{
    struct leaders leaders = {.wanted = MOST_TRAITS};
    for (struct gaps gaps = gaps_of(clustering, cluster); gaps_next(&gaps);)
        leaders_offer(&leaders, gaps.column, fabs(gaps.gap));
    const double least = clustering->columns > MOST_TRAITS ? leaders.scores[0] * LEAST_STRENGTH : 0;
    struct traits traits = {0};
    for (; traits.count < leaders.count && leaders.scores[traits.count] >= least; traits.count++) {
        const size_t column = leaders.columns[traits.count];
        const double value = cell_at(&clustering->centroids, cluster, column);
        traits.items[traits.count] =
            (struct trait){column, value, value - clustering->means[column]};
    }
    return traits;
}

/* Takes time for the stored values only, since there may be many sparse centres. */
static double *variances_between(const struct clustering *clustering)
{
    const double *middle = clustering->middle;
    double *variances = alloc_zeroed(clustering->columns, sizeof *variances);
    double *stored = alloc_zeroed(clustering->columns, sizeof *stored);
    for (size_t c = 0; c < clustering->k; c++) {
        const struct row centre = table_row(&clustering->centres, c);
        for (size_t i = 0; i < centre.count; i++) {
            const size_t j = centre.indices ? centre.indices[i] : i;
            const double gap = ((const double *)centre.values)[i] - middle[j];
            variances[j] += clustering->shares[c] * gap * gap;
            stored[j] += clustering->shares[c];
        }
    }
    for (size_t j = 0; table_is_sparse(&clustering->centres) && j < clustering->columns; j++)
        variances[j] += MAX(1 - stored[j], 0) * middle[j] * middle[j];
    free(stored);
    return variances;
}

struct leaders telling_columns(const struct clustering *clustering, size_t wanted)
{
    double *variances = variances_between(clustering), total = 0;
    struct leaders leaders = {.wanted = wanted};
    for (size_t j = 0; j < clustering->columns; j++) {
        leaders_offer(&leaders, j, variances[j]);
        total += variances[j];
    }
    for (size_t i = 0; total > 0 && i < leaders.count; i++)
        leaders.scores[i] /= total;
    free(variances);
    return leaders;
}

char *remark_on_scale(const struct clustering *clustering)
{
    if (clustering->columns == 1 || clustering->result->factors.rows)
        return NULL;
    const struct leaders first = telling_columns(clustering, 1);
    const double others = (double)(clustering->columns - 1) * SHARE_OF_EACH_OTHER;
    if (1 - first.scores[0] > MIN(others, SHARE_OF_ALL_OTHERS))
        return NULL;
    char *name = clustering_column_name(clustering, first.columns[0]);
    char *remark = alloc_printf("The centres differ mainly in %s. If its numbers are merely "
                                "larger, try --standardize.",
                                name);
    free(name);
    return remark;
}

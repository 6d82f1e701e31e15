#include "client/explain/scatter.h"

#include <stdlib.h>

#include "client/explain/html.h"
#include "client/explain/plot.h"
#include "client/explain/projection.h"
#include "common/base/alloc.h"
#include "common/base/numbers.h"

#define HEIGHT 480
#define STRIP_HEIGHT 200
#define MOST_NUMBERED 60
#define FEW_DOTS 500
#define MARGIN 0.02
/* A column is named for a direction if it counts this much beside the first. */
#define LEAST_LOADING 0.3
#define GOLDEN_FRACTION 0.6180339887

static int compare_doubles(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

/* Outliers may stretch the range of the other rows by as much again on each side, and no more. */
static struct scale frame(const struct projection_axis *axis, size_t rows, size_t k)
{
    struct scale scale = scale_around(axis->centres, k);
    if (rows) {
        double *sorted = alloc_copy(axis->rows, rows, sizeof *sorted);
        qsort(sorted, rows, sizeof *sorted, compare_doubles);
        const double low = sorted[rows / 100], high = sorted[rows - 1 - rows / 100];
        const double reach = high > low ? high - low : INFINITY;
        scale.least = MAX(MIN(scale.least, sorted[0]), low - reach);
        scale.most = MIN(MAX(scale.most, sorted[rows - 1]), high + reach);
        free(sorted);
    }
    const double margin = (scale.most - scale.least) * MARGIN;
    return (struct scale){scale.least - margin, scale.most + margin,
                          .ticks = axis->kind == AXIS_COLUMN ? TICKS_REAL : TICKS_NONE};
}

/* Spreads rows that lie on a line over a strip, so that they do not hide each other. */
static void shake(struct projection_axis *axis, size_t rows, size_t k)
{
    for (size_t r = 0; r < rows; r++)
        axis->rows[r] = fmod((double)(r * r) * GOLDEN_FRACTION, 1);
    for (size_t c = 0; c < k; c++)
        axis->centres[c] = 0.5;
}

/* A cluster's number goes among its dots. Its centre may lie elsewhere, as a unit centre does. */
static void move_centres_to_dots(struct projection_axis *axis, const struct clustering *clustering)
{
    size_t *counts = alloc_zeroed(clustering->k, sizeof *counts);
    for (size_t r = 0; r < clustering->sample.rows; r++) {
        const int32_t cluster = clustering->result->sample_labels[r];
        double *mean = &axis->centres[cluster];
        *mean += (axis->rows[r] - *mean) / (double)++counts[cluster];
    }
    free(counts);
}

static void name_axis(FILE *stream, const struct clustering *clustering,
                      const struct projection_axis *axis, const char *before, const char *after)
{
    if (axis->kind == AXIS_UNUSED)
        return;
    const struct leaders *named = &axis->columns;
    fprintf(stream, "%s%s", before, axis->kind == AXIS_MIXED ? "led by " : "");
    for (size_t i = 0; i < named->count && named->scores[i] >= named->scores[0] * LEAST_LOADING;
         i++) {
        fputs(i ? ", " : "", stream);
        html_column(stream, clustering, named->columns[i]);
    }
    fputs(after, stream);
}

static bool is_outside(const struct scale *scale, double value)
{
    return value < scale->least || value > scale->most;
}

/* Row i is in cluster labels[i], or i without labels. Returns how many did not fit in the frame. */
static size_t draw_dots(const struct plot *plot, const double *x, const double *y,
                        const int32_t *labels, size_t count)
{
    const int radius = !labels && count <= MOST_NUMBERED ? 14 : count <= FEW_DOTS ? 5 : 3;
    size_t outside = 0;
    fputs("<g class=dots fill-opacity=0.7>\n", plot->stream);
    for (size_t i = 0; i < count; i++) {
        fprintf(plot->stream, "<circle cx=%.1f cy=%.1f r=%d fill=\"%s\"/>\n",
                scale_place(&plot->x, x[i]), scale_place(&plot->y, y[i]), radius,
                html_colour(labels ? (size_t)labels[i] : i).text);
        outside += is_outside(&plot->x, x[i]) || is_outside(&plot->y, y[i]);
    }
    fputs("</g>\n", plot->stream);
    return outside;
}

static void number_centres(const struct plot *plot, const struct projection *projection, size_t k)
{
    fputs("<g class=centres>\n", plot->stream);
    for (size_t c = 0; c < k; c++)
        fprintf(plot->stream, "<text x=%.1f y=%.1f>%zu</text>\n",
                scale_place(&plot->x, projection->x.centres[c]),
                scale_place(&plot->y, projection->y.centres[c]), c);
    fputs("</g>\n", plot->stream);
}

static void introduce(FILE *stream, const struct clustering *clustering, bool mixed)
{
    const size_t rows = clustering->sample.rows;
    fputs("<section id=projection><h2>Map</h2>\n<p>", stream);
    if (rows == clustering->rows)
        fputs("All rows, coloured by cluster", stream);
    else if (rows)
        fprintf(stream, "%s of the %s rows, coloured by cluster", figure_of_count(rows).text,
                figure_of_count(clustering->rows).text);
    else
        fputs("This job kept no sample of its rows, so these are the centres", stream);
    fprintf(stream, "%s.</p>\n",
            mixed ? ", along the two directions in which the centres differ most" : "");
}

void scatter_write(FILE *stream, const struct clustering *clustering)
{
    const size_t rows = clustering->sample.rows, k = clustering->k;
    struct projection projection = projection_new(clustering);
    struct projection_axis *x = &projection.x, *y = &projection.y;
    move_centres_to_dots(x, clustering);
    move_centres_to_dots(y, clustering);
    if (y->kind == AXIS_UNUSED)
        shake(y, rows, k);
    struct plot plot = {stream,
                        "Rows by cluster",
                        PLOT_FULL_WIDTH,
                        y->kind == AXIS_UNUSED ? STRIP_HEIGHT : HEIGHT,
                        frame(x, rows, k),
                        frame(y, rows, k)};

    introduce(stream, clustering, x->kind == AXIS_MIXED);
    name_axis(stream, clustering, y, "<p class=y>&uarr; ", "</p>\n");
    plot_begin(&plot);
    const size_t outside =
        rows ? draw_dots(&plot, x->rows, y->rows, clustering->result->sample_labels, rows)
             : draw_dots(&plot, x->centres, y->centres, NULL, k);
    if (k <= MOST_NUMBERED)
        number_centres(&plot, &projection, k);
    plot_end(&plot);
    name_axis(stream, clustering, x, "<p class=x>", " &rarr;</p>\n");
    if (outside)
        fprintf(stream, "<p class=y>Outliers drawn at the edge: %zu.</p>\n", outside);
    fputs("</section>\n", stream);
    projection_free(&projection);
}

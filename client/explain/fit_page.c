#include "client/explain/fit_page.h"

#include <stdlib.h>

#include "client/explain/plot.h"
#include "client/explain/scatter.h"
#include "client/explain/traits.h"
#include "common/base/alloc.h"
#include "common/base/numbers.h"

#define MOST_LISTED 40
#define MOST_BARS 100
#define MOST_LEVEL_NAMES 6
#define PLOT_HEIGHT 220
#define DEEPEST_TINT 0.7

/* The clusters that get a line in the tables. */
struct listed {
    const struct clustering *clustering;
    size_t *order; /* of all, the largest first */
    size_t count;
};

static void write_facts(FILE *stream, const struct clustering *clustering)
{
    const Lloyd__FitDone *done = clustering->result->done;
    fputs("<dl>\n", stream);
    html_fact(stream, "clusters", figure_of_count(clustering->k));
    html_fact(stream, "rows", figure_of_count(clustering->rows));
    if (done->skipped)
        html_fact(stream, "rows skipped", figure_of_count(done->skipped));
    if (done->filled)
        html_fact(stream, "gaps filled", figure_of_count(done->filled));
    html_fact(stream, "columns", figure_of_count(clustering->result->centroids.columns));
    html_fact(stream, "cost", figure(done->cost));
    html_fact(stream, "iterations", figure_of_count(done->iterations));
    fputs("</dl>\n", stream);
}

/* --- Tables --- */

static void begin_line(FILE *stream, size_t cluster)
{
    fprintf(stream, "<tr><th><i class=dot style=\"background:%s\"></i>%zu",
            html_colour(cluster).text, cluster);
}

static const char *side_of(double difference)
{
    return difference > 0 ? "above" : difference < 0 ? "below" : "level";
}

static void write_traits(FILE *stream, const struct clustering *clustering, size_t cluster)
{
    const struct traits traits = traits_of(clustering, cluster);
    for (const struct trait *trait = traits.items; trait < traits.items + traits.count; trait++) {
        fprintf(stream, "<span class=\"trait %s\">", side_of(trait->difference));
        html_column(stream, clustering, trait->column);
        fprintf(stream, " = <b>%s</b> <small>%s</small></span>",
                figure_beside(trait->value, trait->difference).text,
                figure_of_change(trait->difference).text);
    }
}

static void write_clusters(FILE *stream, const struct listed *listed)
{
    const struct clustering *clustering = listed->clustering;
    fputs("<section id=clusters><h2>Clusters</h2>\n<p>", stream);
    if (listed->count < clustering->k)
        fprintf(stream, "The %zu largest. ", listed->count);
    fprintf(stream,
            "Spread is the mean distance to the centre. Each column has the centre's value%s, and "
            "its difference from the mean of all rows.</p>\n<table><thead><tr><th>cluster<th>rows"
            "<th>%s<th>spread<th class=wide>set apart by<tbody>\n",
            clustering->metric->unit ? " among rows scaled to length 1" : "",
            clustering->weighted ? "weight" : "share");
    for (const size_t *cluster = listed->order; cluster < listed->order + listed->count;
         cluster++) {
        begin_line(stream, *cluster);
        fprintf(stream, "<td>%s<td>", figure_of_count(clustering->result->sizes[*cluster]).text);
        html_text(stream, figure_of_share(clustering->shares[*cluster]).text);
        fprintf(stream, "<td>%s<td class=wide>",
                figure(clustering_spread(clustering, *cluster)).text);
        write_traits(stream, clustering, *cluster);
        fputc('\n', stream);
    }
    fputs("</table></section>\n", stream);
}

static double gap_at(const struct clustering *clustering, size_t cluster, size_t column)
{
    return cell_at(&clustering->centres, cluster, column) - clustering->middle[column];
}

static double widest_gap(const struct listed *listed, const struct leaders *columns)
{
    double widest = 0;
    for (size_t i = 0; i < listed->count; i++)
        for (size_t j = 0; j < columns->count; j++)
            widest = fold_in(FOLD_LARGEST, widest,
                             gap_at(listed->clustering, listed->order[i], columns->columns[j]));
    return widest;
}

static void write_centre(FILE *stream, const struct clustering *clustering, size_t cluster,
                         const struct leaders *columns, double widest)
{
    begin_line(stream, cluster);
    for (const size_t *j = columns->columns; j < columns->columns + columns->count; j++) {
        const double gap = gap_at(clustering, cluster, *j);
        const double value = cell_at(&clustering->centroids, cluster, *j);
        fprintf(stream, "<td class=%s style=\"--tint:%.2f\">%s", side_of(gap),
                widest > 0 ? DEEPEST_TINT * fabs(gap) / widest : 0,
                figure_beside(value, value - clustering->means[*j]).text);
    }
    fputc('\n', stream);
}

static void write_centres(FILE *stream, const struct listed *listed)
{
    const struct clustering *clustering = listed->clustering;
    struct leaders columns = telling_columns(clustering, MOST_LEADERS);
    for (size_t j = 0; columns.count == clustering->columns && j < columns.count; j++)
        columns.columns[j] = j;
    fputs("<section id=centres><h2>Centres</h2>\n<p>", stream);
    if (columns.count < clustering->columns)
        fprintf(stream, "In the %zu columns where they differ most. ", columns.count);
    fprintf(stream,
            "Orange is above the mean of all rows, and blue below it.</p>\n"
            "<table class=\"heat%s\"><thead><tr><th>cluster",
            columns.count > MOST_LEVEL_NAMES ? " crowded" : "");
    for (size_t j = 0; j < columns.count; j++) {
        fprintf(stream, "<th style=\"width:%zu%%\">", 96 / columns.count);
        html_column(stream, clustering, columns.columns[j]);
    }
    fputs("<tbody>\n", stream);
    const double widest = widest_gap(listed, &columns);
    for (size_t i = 0; i < listed->count; i++)
        write_centre(stream, clustering, listed->order[i], &columns, widest);
    fputs("<tr><th>all rows", stream);
    for (size_t j = 0; j < columns.count; j++)
        fprintf(stream, "<td>%s", figure(clustering->means[columns.columns[j]]).text);
    fputs("\n</table></section>\n", stream);
}

/* --- Plots --- */

static void draw_bars(const struct plot *plot, const struct listed *listed, const double *sizes)
{
    const size_t k = listed->clustering->k;
    const double room = (plot->x.end - plot->x.start) / (double)k, width = 0.8 * room;
    for (size_t i = 0; i < k; i++) {
        const double top = scale_place(&plot->y, sizes[i]);
        fprintf(plot->stream,
                "<rect x=%.1f y=%.1f width=%.1f height=%.1f fill=\"%s\">"
                "<title>cluster %zu: %s</title></rect>\n",
                plot->x.start + ((double)i + 0.5) * room - width / 2, top, width,
                plot->y.start - top, html_colour(listed->order[i]).text, listed->order[i],
                figure(sizes[i]).text);
    }
}

/* A step for each size, since there may be far more clusters than pixels. */
static void draw_steps(const struct plot *plot, const double *sizes, size_t k)
{
    fprintf(plot->stream, "<path class=area d=\"M%.1f %.1f", plot->x.start, plot->y.start);
    for (size_t i = 0; i < k; i++)
        if (i == 0 || sizes[i] != sizes[i - 1])
            fprintf(plot->stream, "H%.1fV%.1f", scale_place(&plot->x, (double)i),
                    scale_place(&plot->y, sizes[i]));
    fprintf(plot->stream, "H%.1fV%.1fz\"/>\n", plot->x.end, plot->y.start);
}

static void write_sizes(FILE *stream, const struct listed *listed)
{
    const struct clustering *clustering = listed->clustering;
    const size_t k = clustering->k;
    double *sizes = alloc_array(k, sizeof *sizes);
    for (size_t i = 0; i < k; i++)
        sizes[i] = (double)clustering->result->sizes[listed->order[i]];
    fprintf(stream,
            "<section id=sizes><h2>Sizes</h2>\n<p>From %s down to %s, with a median of %s.</p>\n"
            "<p class=y>&uarr; rows</p>\n",
            figure_of_count((uint64_t)sizes[0]).text, figure_of_count((uint64_t)sizes[k - 1]).text,
            figure_of_count((uint64_t)sizes[k / 2]).text);
    struct plot plot = {stream,
                        "Sizes of the clusters",
                        PLOT_HALF_WIDTH,
                        PLOT_HEIGHT,
                        {0, (double)k, .ticks = k > MOST_BARS ? TICKS_WHOLE : TICKS_NONE},
                        {0, sizes[0], .ticks = TICKS_WHOLE}};
    plot_begin(&plot);
    if (k > MOST_BARS)
        draw_steps(&plot, sizes, k);
    else
        draw_bars(&plot, listed, sizes);
    plot_end(&plot);
    fputs("<p class=x>clusters, the largest first &rarr;</p></section>\n", stream);
    free(sizes);
}

static void draw_changes(FILE *stream, const Lloyd__FitDone *done)
{
    const size_t count = done->n_changed;
    double *iterations = alloc_array(2 * count, sizeof *iterations), *changed = iterations + count;
    for (size_t i = 0; i < count; i++) {
        iterations[i] = (double)(i + 1);
        changed[i] = (double)done->changed[i];
    }
    struct plot plot = {stream,
                        "Rows that changed cluster in each iteration",
                        PLOT_HALF_WIDTH,
                        PLOT_HEIGHT,
                        {iterations[0], iterations[count - 1], .ticks = TICKS_WHOLE},
                        {0, MAX(scale_around(changed, count).most, 1), .ticks = TICKS_POWERS}};
    fputs("<p class=y>&uarr; rows that changed cluster</p>\n", stream);
    plot_begin(&plot);
    plot_line(&plot, iterations, changed, count);
    plot_end(&plot);
    fputs("<p class=x>iteration &rarr;</p>", stream);
    free(iterations);
}

static void write_convergence(FILE *stream, const Lloyd__FitDone *done)
{
    fprintf(stream, "<section id=convergence><h2>Convergence</h2>\n<p>%s iteration %s.</p>\n",
            done->converged ? "Converged in" : "Stopped before converging, after",
            figure_of_count(done->iterations).text);
    if (done->n_changed)
        draw_changes(stream, done);
    fputs("</section>\n", stream);
}

void fit_page_write_sections(FILE *stream, const struct clustering *clustering)
{
    const struct listed listed = {clustering,
                                  largest_first(clustering->result->sizes, clustering->k),
                                  MIN(clustering->k, MOST_LISTED)};
    char *remark = remark_on_scale(clustering);
    write_facts(stream, clustering);
    html_note(stream, remark);
    scatter_write(stream, clustering);
    write_clusters(stream, &listed);
    write_centres(stream, &listed);
    fputs("<div class=pair>\n", stream);
    write_sizes(stream, &listed);
    write_convergence(stream, clustering->result->done);
    fputs("</div>\n", stream);
    free(remark);
    free(listed.order);
}

void fit_page_write(const struct page *page, const struct clustering *clustering)
{
    html_begin(page, "Clusters of");
    fit_page_write_sections(page->stream, clustering);
    html_end(page);
}

#include "client/explain/sweep_page.h"

#include <inttypes.h>
#include <stdlib.h>

#include "client/explain/fit_page.h"
#include "client/explain/plot.h"
#include "common/base/alloc.h"
#include "common/base/numbers.h"

#define PLOT_HEIGHT 170

static const struct curve {
    const char *name, *reading;
    size_t field; /* a double in struct trial */
} curves[] = {
    {"Cost", "It falls with k. Look for where the fall slows.", offsetof(struct trial, cost)},
    {"Silhouette", "Higher is better: how much nearer rows are to their own cluster.",
     offsetof(struct trial, silhouette)},
    {"Davies-Bouldin", "Lower is better: how alike neighbouring clusters are.",
     offsetof(struct trial, davies_bouldin)},
    {"Calinski-Harabasz", "Higher is better: the spread between clusters, over that within.",
     offsetof(struct trial, calinski_harabasz)},
};

static double score_of(const struct trial *trial, const struct curve *curve)
{
    return *(const double *)((const char *)trial + curve->field);
}

static void write_curve(FILE *stream, const struct curve *curve, const struct trial *trials,
                        size_t count, const struct trial *chosen)
{
    double *ks = alloc_array(2 * count, sizeof *ks), *scores = ks + count;
    for (size_t t = 0; t < count; t++) {
        ks[t] = (double)trials[t].k;
        scores[t] = score_of(&trials[t], curve);
    }
    struct plot plot = {stream,
                        curve->name,
                        PLOT_HALF_WIDTH,
                        PLOT_HEIGHT,
                        {ks[0], ks[count - 1], .ticks = TICKS_WHOLE},
                        scale_around(scores, count)};
    plot.y.least = fmin(plot.y.least, 0);
    fprintf(stream, "<section class=curve><h2>%s</h2>\n<p>%s</p>\n", curve->name, curve->reading);
    plot_begin(&plot);
    if (chosen)
        plot_mark(&plot, (double)chosen->k);
    plot_line(&plot, ks, scores, count);
    plot_end(&plot);
    fputs("<p class=x>k &rarr;</p></section>\n", stream);
    free(ks);
}

static void write_scores(FILE *stream, const struct trial *trials, size_t count,
                         const struct trial *chosen)
{
    fputs("<section id=scores><h2>Scores</h2>\n<table><thead><tr><th>k", stream);
    for (const struct curve *curve = curves; curve < curves + COUNT_OF(curves); curve++)
        fprintf(stream, "<th>%s", curve->name);
    fputs("<th>Smallest cluster<th>Largest<tbody>\n", stream);
    for (const struct trial *trial = trials; trial < trials + count; trial++) {
        fprintf(stream, "<tr%s><th>%" PRIu64, trial == chosen ? " class=chosen" : "", trial->k);
        for (const struct curve *curve = curves; curve < curves + COUNT_OF(curves); curve++)
            fprintf(stream, "<td>%s", figure(score_of(trial, curve)).text);
        fprintf(stream, "<td>%s<td>%s\n", figure_of_count(trial->smallest).text,
                figure_of_count(trial->largest).text);
    }
    fputs("</table></section>\n", stream);
}

void sweep_page_write(const struct page *page, const struct trial *trials, size_t count,
                      const struct clustering *shown)
{
    FILE *stream = page->stream;
    const struct choice choice = choose_trial(trials, count);
    html_begin(page, "Choosing k for");
    if (choice.trial) {
        fputs("<dl>\n", stream);
        html_fact(stream, "suggested k", figure_of_count(choice.trial->k));
        html_fact(stream, "its silhouette", figure(choice.trial->silhouette));
        html_fact(stream, "values of k tried", figure_of_count(count));
        fputs("</dl>\n", stream);
    }
    html_note(stream, choice.doubt);
    fputs("<div class=pair>\n", stream);
    for (const struct curve *curve = curves; curve < curves + COUNT_OF(curves); curve++)
        write_curve(stream, curve, trials, count, choice.trial);
    fputs("</div>\n", stream);
    write_scores(stream, trials, count, choice.trial);
    fprintf(stream, "<h1 style=\"margin-top:36px\">With k = %zu</h1>\n", shown->k);
    fit_page_write_sections(stream, shown);
    html_end(page);
}

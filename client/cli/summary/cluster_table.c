#include "client/cli/summary/cluster_table.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/text/terminal.h"
#include "client/explain/figures.h"
#include "client/explain/traits.h"
#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/format/names.h"

#define MOST_CLUSTERS 16
#define MOST_COLUMNS 4
#define NUMBER_WIDTH 12
#define NAME_WIDTH 20
#define LINE_WIDTH 100

/* What both kinds of table start their lines with. */
struct lines {
    FILE *stream;
    const uint64_t *sizes;
    size_t k, count;
    size_t *order;
};

static struct lines begin_table(const uint64_t *sizes, size_t k, const char *share, FILE *stream)
{
    const struct lines lines = {stream, sizes, k, MIN(k, MOST_CLUSTERS), largest_first(sizes, k)};
    for (size_t c = 0; k == lines.count && c < k; c++)
        lines.order[c] = c;
    fprintf(stream, "\n%7s %10s %6s", "cluster", "rows", share);
    return lines;
}

/* Ends the line before, and returns how long this one is. */
static int begin_line(const struct lines *lines, size_t cluster, double share)
{
    fputc('\n', lines->stream);
    return fprintf(lines->stream, "%7zu %10" PRIu64 " %6s", cluster, lines->sizes[cluster],
                   figure_of_share(share).text);
}

static void end_table(const struct lines *lines)
{
    fputc('\n', lines->stream);
    if (lines->count < lines->k)
        fprintf(lines->stream,
                "These are the %zu largest. The median size is %" PRIu64 ", the least %" PRIu64
                ".\n",
                lines->count, lines->sizes[lines->order[lines->k / 2]],
                lines->sizes[lines->order[lines->k - 1]]);
    free(lines->order);
}

/* --- With the centroids --- */

static int width_of(const struct string_list *names, size_t column)
{
    return (int)clamp_size(names->count ? strlen(names->items[column]) : 0, NUMBER_WIDTH,
                           NAME_WIDTH);
}

bool cluster_table_print(const struct table *centroids, const uint64_t *sizes,
                         const struct string_list *names, FILE *stream)
{
    /* The first few columns of sparse data say nothing. */
    const size_t columns = table_is_sparse(centroids) ? 0 : MIN(centroids->columns, MOST_COLUMNS);
    const struct lines lines = begin_table(sizes, centroids->rows, "share", stream);
    for (size_t j = 0; j < columns; j++) {
        char *number = name_by_position(j);
        const int width = width_of(names, j);
        fputc(' ', stream);
        terminal_print_name(names->count ? names->items[j] : number, width, width, stream);
        free(number);
    }
    uint64_t rows = 0;
    for (size_t c = 0; c < lines.k; c++)
        rows += sizes[c];
    for (const size_t *cluster = lines.order; cluster < lines.order + lines.count; cluster++) {
        begin_line(&lines, *cluster, (double)sizes[*cluster] / (double)MAX(rows, 1));
        for (size_t j = 0; j < columns; j++)
            fprintf(stream, " %*.6g", width_of(names, j), cell_at(centroids, *cluster, j));
    }
    end_table(&lines);
    return columns && columns < centroids->columns;
}

/* --- Explained --- */

/* What does not fit goes on a further line, or is left out if the table is long. */
static void print_traits(const struct clustering *clustering, size_t cluster, int indent,
                         FILE *stream)
{
    const struct traits traits = traits_of(clustering, cluster);
    int used = indent;
    for (const struct trait *trait = traits.items; trait < traits.items + traits.count; trait++) {
        char *name = clustering_column_name(clustering, trait->column);
        char *values =
            alloc_printf(" = %s (%s)", figure_beside(trait->value, trait->difference).text,
                         figure_of_change(trait->difference).text);
        const int width = 2 + (int)(MIN(strlen(name), NAME_WIDTH) + strlen(values));
        const bool fits = used == indent || used + width <= LINE_WIDTH;
        if (!fits && clustering->k <= MOST_CLUSTERS / 2) {
            fprintf(stream, "\n%*s", indent, "");
            used = indent;
        }
        if (fits || used == indent) {
            fputs("  ", stream);
            terminal_print_name(name, 0, NAME_WIDTH, stream);
            fputs(values, stream);
        }
        used += width;
        free(name);
        free(values);
    }
}

void cluster_table_explain(const struct clustering *clustering, FILE *stream)
{
    const struct lines lines = begin_table(clustering->result->sizes, clustering->k,
                                           clustering->weighted ? "weight" : "share", stream);
    fprintf(stream, " %9s  set apart by%s (difference from all rows)", "spread",
            clustering->metric->unit ? ", in unit rows" : "");
    for (const size_t *cluster = lines.order; cluster < lines.order + lines.count; cluster++) {
        int indent = begin_line(&lines, *cluster, clustering->shares[*cluster]);
        indent += fprintf(stream, " %9s", figure(clustering_spread(clustering, *cluster)).text);
        print_traits(clustering, *cluster, indent, stream);
    }
    end_table(&lines);
    char *remark = remark_on_scale(clustering);
    if (remark) {
        terminal_clean(remark, strlen(remark));
        fprintf(stream, "%s\n", remark);
    }
    free(remark);
}

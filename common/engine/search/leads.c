/* Why skipping a row cannot change a result.
 *
 * For centres a and b, |x - b|^2 - |x - a|^2 = |b|^2 - |a|^2 - 2 x.(b - a). When the centres move,
 * that falls by at most the growth of |a|^2, less the least growth of any |b|^2, plus twice the sum
 * of |x_j| spread_j, where spread_j is the range of the centres' movements in column j. So a row's
 * lead stays a lower bound on the true difference. For sparse rows this is far tighter than the
 * triangle inequality, since most of a centre's movement is in columns that the row lacks.
 *
 * With u = (columns + 4) 2^-52, any sum here errs by less than u times the sum of its terms' sizes,
 * and the reference distance, which may cancel 12 bits, by a share below e = 2^13 u. Leads start e
 * short on both sides and every loss is rounded up. A row is skipped only while its lead exceeds
 * 6 e (|x|^2 + |a|^2), which is at least 3 e |x - a|^2, so that a wins by the reference too. */
#include "common/engine/search/leads.h"

#include <math.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/engine/search/plain.h"
#include "common/engine/search/postings.h"
#include "common/engine/view/distance.h"

/* Above anything that underflow can lose. */
#define LEAST_LEAD 1e-290

struct movement {
    double least, most;
};

struct leads {
    struct search search;
    double rounding;           /* e */
    double *leads;             /* for each row */
    double *norms;             /* of each row, while seeding */
    struct postings *postings; /* by block, for single seeds; NULL if memory is short */
    struct pairs *unsure;

    double *previous_norms; /* in the pass before */

    double *losses;  /* by centre: what a lead loses to the norms */
    double *spreads; /* by column, doubled */
    struct movement *movements;
};

static void note_movement(struct movement *movements, struct row before, struct row after)
{
    for (struct row_merge m = row_merge(VALUE_F64, before, after); row_merge_next(&m);) {
        struct movement *movement = &movements[m.column];
        movement->least = MIN(m.second - m.first, movement->least);
        movement->most = MAX(m.second - m.first, movement->most);
    }
}

/* In one thread's share of the columns. */
static void find_spreads(void *context, size_t share, unsigned thread)
{
    (void)thread;
    const struct leads *leads = context;
    const struct centres *centres = leads->search.centres;
    const struct view *view = centres->view;
    const size_t first = view->columns * share / view->threads;
    const size_t end = view->columns * (share + 1) / view->threads;
    struct movement *movements = leads->movements;
    memset(movements + first, 0, (end - first) * sizeof *movements);
    for (size_t c = 0; c < centres->count; c++)
        if (centres->moved[c])
            note_movement(movements, sparse_part(&centres->before, c, first, end),
                          sparse_part(&centres->sparse, c, first, end));
    for (size_t j = first; j < end; j++)
        leads->spreads[j] = 2 * (movements[j].most - movements[j].least);
}

static void follow_centres(struct leads *leads)
{
    const struct centres *centres = leads->search.centres;
    double least_growth = INFINITY;
    for (size_t c = 0; c < centres->count; c++) {
        const double before = leads->previous_norms[c], after = centres->norms[c];
        const double doubt = centres->moved[c] ? leads->rounding * (before + after) : 0;
        leads->losses[c] = after - before + doubt;
        least_growth = MIN(after - before - doubt, least_growth);
    }
    for (size_t c = 0; c < centres->count; c++)
        leads->losses[c] -= least_growth;
    pool_for(centres->view->engine.pool, centres->view->threads, find_spreads, leads);
}

static void prepare(struct search *search)
{
    struct leads *leads = (struct leads *)search;
    const struct centres *centres = search->centres;
    if (centres_are_few(centres))
        return;
    if (search->aim == AIM_FIRST_PASS) {
        leads->losses = alloc_resize(leads->losses, centres->count, sizeof *leads->losses);
    } else if (search->aim == AIM_NEXT_PASS) {
        follow_centres(leads);
    } else {
        return;
    }
    free(leads->previous_norms);
    leads->previous_norms = alloc_copy(centres->norms, centres->count, sizeof *centres->norms);
}

static size_t list_unsure(const struct leads *leads, const struct block *block,
                          const int32_t *labels, pick_t *unsure)
{
    const struct table rows = block->rows;
    const double *norms = leads->search.centres->norms, *spreads = leads->spreads;
    const double rounding = leads->rounding;
    double *lead = leads->leads + block->first;
    int16_t marks[MOST_BLOCK_ROWS];
    for (size_t r = 0; r < rows.rows; r++) {
        double loss = leads->losses[labels[r]], size = norms[labels[r]];
        for (size_t i = rows.offsets[r]; i < rows.offsets[r + 1]; i++) {
            const double x = real_at(rows.type, rows.values, i);
            loss += fabs(x) * spreads[rows.indices[i]];
            size += x * x;
        }
        lead[r] = lead[r] * (1 - 0x1p-50) - loss * (1 + rounding);
        marks[r] = (int16_t)(!(lead[r] > 6 * rounding * size + LEAST_LEAD));
    }
    return select_marked(leads->search.view->engine.kernel, marks, rows.rows, unsure);
}

static void reassign_among_few(const struct search *search, const struct block *block,
                               int32_t *labels, struct pairs *moves)
{
    if (search->aim == AIM_ONLY_PASS) {
        distance_nearest_of_few(search->centres, block, labels, moves->distances);
        return;
    }
    /* The moves take the place of what has been read. */
    distance_nearest_of_few(search->centres, block, moves->centres, moves->distances);
    for (size_t r = 0; r < block->count; r++)
        if (moves->centres[r] != labels[r])
            pairs_add(moves, (pick_t)r, moves->centres[r], 0);
}

static void reassign(struct search *search, const struct block *block, unsigned thread,
                     int32_t *labels, struct pairs *moves)
{
    if (centres_are_few(search->centres)) {
        reassign_among_few(search, block, labels, moves);
        return;
    }
    const struct leads *leads = (struct leads *)search;
    pick_t *unsure = leads->unsure[thread].rows;
    size_t count = block->count;
    if (search->aim == AIM_NEXT_PASS)
        count = list_unsure(leads, block, labels, unsure);
    else
        for (size_t r = 0; r < count; r++)
            unsure[r] = (pick_t)r;

    for (size_t i = 0; i < count; i++) {
        const pick_t row = unsure[i];
        if (i + 2 < count)
            distance_prefetch(search->centres, block, unsure[i + 1], unsure[i + 2]);
        const struct ranking best = search->view->engine.kernel->rank(
            search_distances(search, block, thread, row), search->centres->padded_count);
        if (search->aim == AIM_ONLY_PASS) {
            labels[row] = (int32_t)best.position;
            moves->distances[row] = best.least;
            continue;
        }
        leads->leads[block->first + row] =
            best.second * (1 - leads->rounding) - best.least * (1 + leads->rounding);
        if ((int32_t)best.position != labels[row])
            pairs_add(moves, row, (int32_t)best.position, 0);
    }
}

/* A row that shares no column with the seed is at the sum of their norms, by the reference too. */
static void challenge(struct search *search, const struct block *block, unsigned thread,
                      struct standing standing, struct pairs *hits)
{
    const struct leads *leads = (struct leads *)search;
    const struct centres *centres = search->centres;
    double *norms = leads->norms + block->first;
    for (size_t r = 0; search->aim == AIM_FIRST_SEEDS && r < block->count; r++)
        norms[r] = sparse_norm(block->rows.type, table_row(&block->rows, r));
    if (centres->count > 1 || search->aim == AIM_FIRST_SEEDS || !leads->postings) {
        plain_challenge(search, block, thread, standing, hits);
        return;
    }
    struct postings *postings = &leads->postings[block->index];
    if (!postings->starts)
        *postings = postings_new(block);
    int16_t marks[MOST_BLOCK_ROWS];
    for (size_t r = 0; r < block->count; r++)
        marks[r] = (int16_t)(norms[r] + centres->norms[0] < standing.distances[r]);
    postings_mark(*postings, table_row(&centres->sparse, 0), marks);
    hits->count = select_marked(search->view->engine.kernel, marks, block->count, hits->rows);
    memset(hits->centres, 0, hits->count * sizeof *hits->centres);
    plain_keep_hits(search, block, standing, hits);
}

static void free_leads(struct search *search)
{
    struct leads *leads = (struct leads *)search;
    free(leads->leads);
    free(leads->norms);
    for (size_t b = 0; leads->postings && b < search->view->block_count; b++)
        postings_free(&leads->postings[b]);
    free(leads->postings);
    pairs_free(leads->unsure, search->view->threads);
    free(leads->previous_norms);
    free(leads->losses);
    free(leads->spreads);
    free(leads->movements);
}

struct search *leads_new(const struct view *view)
{
    static const struct strategy strategy = {prepare, reassign, challenge, .free = free_leads,
                                             .measures_in_only_pass = true};
    struct leads *leads = alloc_zeroed(1, sizeof *leads);
    leads->search = (struct search){.strategy = &strategy, .view = view};
    leads->rounding = 0x1p13 * (double)(view->columns + 4) * 0x1p-52;
    leads->unsure = pairs_new(view->threads, view->block_rows);
    leads->leads = alloc_array(view->places, sizeof *leads->leads);
    leads->norms = alloc_array(view->places, sizeof *leads->norms);
    if (postings_bytes(view) <= search_memory(view))
        leads->postings = alloc_zeroed(view->block_count, sizeof *leads->postings);
    leads->spreads = alloc_array(view->columns, sizeof *leads->spreads);
    leads->movements = alloc_array(view->columns, sizeof *leads->movements);
    return &leads->search;
}

#include "common/engine/search/direct.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/engine/search/floats.h"
#include "common/engine/search/plain.h"

/* For so few, floats save less than it costs to measure the nearest again. */
#define FEW_SEEDS 8
/* A single pass lays out so many values at a time, which stay in the first cache. */
#define VALUES_AT_A_TIME KIB
/* With more than one row in so many in doubt, a whole block in doubles is quicker. */
#define FEW_IN_DOUBT 8

struct direct {
    struct search search;
    /* Each is made on first use: */
    double *kept;    /* the rows abreast, for more than one pass */
    double *scratch; /* for each thread */
    struct floats *floats;
    bool floats_serve; /* in this pass */
};

static size_t rows_at_a_time(const struct view *view)
{
    return round_up(divide_up(VALUES_AT_A_TIME, view->stride), KERNEL_LANES);
}

/* Apart by more than the processor prefetches. */
static size_t scratch_size(const struct view *view)
{
    return rows_at_a_time(view) * view->stride + 4 * KIB / sizeof(double);
}

static struct abreast kept_rows(const struct direct *direct, const struct block *block)
{
    const struct view *view = direct->search.view;
    return (struct abreast){direct->kept + block->first * view->stride, block_places(block),
                            view->columns};
}

static void keep_rows(struct direct *direct)
{
    const struct view *view = direct->search.view;
    direct->kept = alloc_array(view->places, view->stride * sizeof *direct->kept);
    for (const struct block *block = view->blocks; block < view->blocks + view->block_count;
         block++)
        view->engine.kernel->set_abreast(block_rows(block, NULL, block->count), 0,
                                         kept_rows(direct, block));
}

static void find_nearest(const struct search *search, const struct block *block, unsigned thread,
                         size_t first, size_t count, int32_t *nearest, double *distances)
{
    const struct direct *direct = (const struct direct *)search;
    const struct view *view = search->view;
    const struct kernel *kernel = view->engine.kernel;
    const double *centres = search->centres->dense + first * view->stride;
    if (direct->kept) {
        kernel->nearest_abreast(kept_rows(direct, block), centres, count, nearest, distances);
        return;
    }
    struct abreast some = {direct->scratch + thread * scratch_size(view), rows_at_a_time(view),
                           view->columns};
    for (size_t row = 0; row < block->count; row += some.rows) {
        some.rows = MIN(some.rows, block->count - row);
        kernel->set_abreast(block_rows(block, NULL, block->count), row, some);
        kernel->nearest_abreast(some, centres, count, nearest + row, distances + row);
    }
}

/* Returns false if they do not serve, or leave too many rows in doubt. */
static bool find_by_floats(const struct search *search, const struct block *block, int32_t *nearest)
{
    const struct direct *direct = (const struct direct *)search;
    if (!direct->floats_serve)
        return false;
    floats_nearest(direct->floats, block, nearest);
    uint32_t in_doubt = 0;
    for (size_t row = 0; row < block->count; row++)
        in_doubt += nearest[row] < 0;
    return in_doubt <= block->count / FEW_IN_DOUBT;
}

static void reassign(struct search *search, const struct block *block, unsigned thread,
                     int32_t *labels, struct pairs *moves)
{
    const size_t k = search->centres->count, rows = block->count;
    if (search->aim == AIM_ONLY_PASS) {
        find_nearest(search, block, thread, 0, k, labels, moves->distances);
        return;
    }
    /* The moves take the place of what has been read. */
    int32_t *nearest = moves->centres;
    if (!find_by_floats(search, block, nearest))
        find_nearest(search, block, thread, 0, k, nearest, moves->distances);
    int16_t marks[MOST_BLOCK_ROWS];
    for (size_t row = 0; row < rows; row++)
        marks[row] = (int16_t)(nearest[row] != labels[row]);
    const size_t marked = select_marked(search->view->engine.kernel, marks, rows, moves->rows);
    struct pairs listed = *moves;
    for (size_t i = 0; i < marked; i++) {
        const pick_t row = listed.rows[i];
        if (nearest[row] >= 0)
            pairs_add(&listed, row, nearest[row], 0);
        else
            plain_reassign_row(search, block, thread, row, labels, &listed);
    }
    moves->count = listed.count;
}

static void challenge_by_floats(const struct search *search, const struct block *block,
                                unsigned thread, struct standing standing, struct pairs *hits)
{
    /* The hits take the place of what has been read, and the rows in doubt wait behind them. */
    const int32_t *nearest = hits->centres;
    pick_t *in_doubt = hits->rows + block->count;
    size_t doubts = 0;
    for (size_t row = 0; row < block->count; row++)
        if (nearest[row] >= 0)
            pairs_add(hits, (pick_t)row, nearest[row], 0);
        else
            in_doubt[doubts++] = (pick_t)row;
    plain_keep_hits(search, block, standing, hits);
    for (size_t i = 0; i < doubts; i++)
        plain_challenge_row(search, block, thread, in_doubt[i], standing, hits);
}

static void challenge(struct search *search, const struct block *block, unsigned thread,
                      struct standing standing, struct pairs *hits)
{
    if (find_by_floats(search, block, hits->centres)) {
        challenge_by_floats(search, block, thread, standing, hits);
        return;
    }
    const struct pairs listed = *hits;
    const size_t together = search->aim == AIM_TRIALS ? 1 : search->centres->count;
    size_t count = 0;
    for (size_t first = 0; first < search->centres->count; first += together) {
        int32_t *nearest = listed.centres + count;
        double *distances = listed.distances + count;
        find_nearest(search, block, thread, first, together, nearest, distances);
        size_t end = count;
        for (size_t row = 0, rows = block->count; row < rows; row++) {
            listed.rows[end] = (pick_t)row;
            end += distances[row] < standing.distances[row];
        }
        for (; count < end; count++) {
            listed.centres[count] = (int32_t)first + nearest[listed.rows[count]];
            listed.distances[count] = distances[listed.rows[count]];
        }
    }
    hits->count = count;
}

static void prepare(struct search *search)
{
    struct direct *direct = (struct direct *)search;
    const struct view *view = search->view;
    if (search->aim != AIM_ONLY_PASS && !direct->kept)
        keep_rows(direct);
    if (!direct->kept && !direct->scratch)
        direct->scratch = alloc_array(view->threads, scratch_size(view) * sizeof(double));
    const bool are_few_seeds =
        search->aim == AIM_TRIALS || (aims_at_seeds(search) && search->centres->count <= FEW_SEEDS);
    const bool wants_floats = search->aim != AIM_ONLY_PASS && !are_few_seeds;
    if (wants_floats && !direct->floats)
        direct->floats = floats_new(view, direct->kept);
    direct->floats_serve = wants_floats && floats_aim(direct->floats, search->centres);
}

static void free_direct(struct search *search)
{
    floats_free(((struct direct *)search)->floats);
    free(((struct direct *)search)->kept);
    free(((struct direct *)search)->scratch);
}

struct search *direct_new(const struct view *view)
{
    static const struct strategy strategy = {prepare, reassign, challenge, free_direct,
                                             .measures_in_only_pass = true};
    struct direct *direct = alloc_zeroed(1, sizeof *direct);
    direct->search = (struct search){.strategy = &strategy, .view = view};
    return &direct->search;
}

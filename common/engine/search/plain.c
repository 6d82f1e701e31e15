#include "common/engine/search/plain.h"

#include "common/base/alloc.h"
#include "common/engine/view/distance.h"

static size_t nearest(const struct search *search, const double *distances)
{
    return search->view->engine.kernel->rank(distances, search->centres->padded_count).position;
}

void plain_reassign_row(const struct search *search, const struct block *block, unsigned thread,
                        pick_t row, const int32_t *labels, struct pairs *moves)
{
    const int32_t centre = (int32_t)nearest(search, search_distances(search, block, thread, row));
    if (centre != labels[row])
        pairs_add(moves, row, centre, 0);
}

void plain_challenge_row(const struct search *search, const struct block *block, unsigned thread,
                         pick_t row, struct standing standing, struct pairs *hits)
{
    const double *distances = search_distances(search, block, thread, row);
    const bool each = search->aim == AIM_TRIALS;
    const size_t first = each ? 0 : nearest(search, distances);
    for (size_t c = first; c < (each ? search->centres->count : first + 1); c++)
        if (distances[c] < standing.distances[row])
            pairs_add(hits, row, (int32_t)c, distances[c]);
}

static void reassign(struct search *search, const struct block *block, unsigned thread,
                     int32_t *labels, struct pairs *moves)
{
    for (size_t row = 0; row < block->count; row++)
        plain_reassign_row(search, block, thread, (pick_t)row, labels, moves);
}

void plain_keep_hits(const struct search *search, const struct block *block,
                     struct standing standing, struct pairs *hits)
{
    const struct pairs listed = *hits;
    const bool are_few = listed.count < block->count / 2;
    for (size_t i = 0; are_few && i < listed.count; i++)
        __builtin_prefetch(&standing.distances[listed.rows[i]], 1);
    distance_of_pairs(search->centres, block, listed.rows, listed.centres, listed.count,
                      listed.distances);
    /* Those that fail are overwritten from the end, so a list of true hits is only read. */
    size_t count = listed.count;
    for (size_t i = count; i--;)
        if (!(listed.distances[i] < standing.distances[listed.rows[i]])) {
            count--;
            listed.rows[i] = listed.rows[count];
            listed.centres[i] = listed.centres[count];
            listed.distances[i] = listed.distances[count];
        }
    hits->count = count;
}

void plain_challenge(struct search *search, const struct block *block, unsigned thread,
                     struct standing standing, struct pairs *hits)
{
    if (search->centres->count == 1) {
        for (size_t row = 0; row < block->count; row++)
            pairs_add(hits, (pick_t)row, 0, 0);
        plain_keep_hits(search, block, standing, hits);
        return;
    }
    for (size_t row = 0; row < block->count; row++)
        plain_challenge_row(search, block, thread, (pick_t)row, standing, hits);
}

struct search *plain_new(const struct view *view)
{
    static const struct strategy strategy = {.reassign = reassign, .challenge = plain_challenge};
    struct search *search = alloc_zeroed(1, sizeof *search);
    *search = (struct search){.strategy = &strategy, .view = view};
    return search;
}

#include "common/engine/search/squares.h"

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/engine/search/direct.h"
#include "common/engine/search/screen/screen.h"

/* A term is one column of one distance, and a distance costs so many beyond its own. Setting the
 * screen up costs about as much as a pass of so many terms. */
#define TERMS_PER_DISTANCE 2
#define SET_UP_TERMS (256 * KIB)
/* In a single pass, the screen costs so many for each row, and for each value. */
#define SCREENING_TERMS 140
#define ROUNDING_TERMS 2
/* Wider rows do not stay in the first cache when they lie abreast, which doubles a term's cost. */
#define MOST_CACHED_COLUMNS 512
/* Over many passes, its bounds cost as much as so many in floats, for each row. */
#define BOUNDING_TERMS 100
/* Rows that are kept must stay in the cache. */
#define MOST_KEPT_BYTES MIB
/* How many seeds will come is not known, so the rows alone decide. */
#define MOST_SEEDING_VALUES (48 * KIB)

struct squares {
    struct search search;
    struct strategy strategy;       /* which promises what the chosen one does */
    struct search *direct, *screen; /* each is made on first use */
    struct search *chosen;
};

static bool direct_is_quicker(const struct search *search)
{
    const struct view *view = search->view;
    const double rows = (double)view->rows, columns = (double)view->columns;
    const double terms = (double)search->centres->count * (columns + TERMS_PER_DISTANCE) *
                         (view->columns > MOST_CACHED_COLUMNS ? 2 : 1);
    if (view->engine.always_screens)
        return false;
    if (search->aim == AIM_ONLY_PASS)
        return rows * (terms - SCREENING_TERMS - ROUNDING_TERMS * columns) <= SET_UP_TERMS;
    const size_t kept_bytes = view->places * view->stride * (sizeof(double) + sizeof(float));
    if (kept_bytes > MIN(MOST_KEPT_BYTES, search_memory(view)))
        return false;
    return aims_at_seeds(search) ? view->stored <= MOST_SEEDING_VALUES
                                 : rows * (terms - BOUNDING_TERMS) <= SET_UP_TERMS;
}

static struct search *choose(struct squares *squares)
{
    const bool is_direct = direct_is_quicker(&squares->search);
    struct search **chosen = is_direct ? &squares->direct : &squares->screen;
    if (!*chosen)
        *chosen = (is_direct ? direct_new : screen_new)(squares->search.view);
    return *chosen;
}

/* The screen builds on its earlier passes and seeds, so the choice holds until the next start. */
static void prepare(struct search *search)
{
    struct squares *squares = (struct squares *)search;
    if (aims_afresh(search))
        squares->chosen = choose(squares);
    squares->strategy.measures_in_only_pass = squares->chosen->strategy->measures_in_only_pass;
    search_aim(squares->chosen, search->centres, search->aim);
}

static void reassign(struct search *search, const struct block *block, unsigned thread,
                     int32_t *labels, struct pairs *moves)
{
    struct search *chosen = ((struct squares *)search)->chosen;
    chosen->strategy->reassign(chosen, block, thread, labels, moves);
}

static void challenge(struct search *search, const struct block *block, unsigned thread,
                      struct standing standing, struct pairs *hits)
{
    struct search *chosen = ((struct squares *)search)->chosen;
    chosen->strategy->challenge(chosen, block, thread, standing, hits);
}

static void free_squares(struct search *search)
{
    search_free(((struct squares *)search)->direct);
    search_free(((struct squares *)search)->screen);
}

struct search *squares_new(const struct view *view)
{
    struct squares *squares = alloc_zeroed(1, sizeof *squares);
    squares->strategy = (struct strategy){prepare, reassign, challenge, .free = free_squares};
    squares->search = (struct search){.strategy = &squares->strategy, .view = view};
    return &squares->search;
}

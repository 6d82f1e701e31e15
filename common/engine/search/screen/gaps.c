#include "common/engine/search/screen/gaps.h"

#include "common/base/alloc.h"

#define POINTS_AT_ONCE 256

struct measuring {
    const struct roster *roster;
    struct points points;
    size_t count;
    int allowance;
    int16_t *gaps;
};

static void measure_some(void *context, size_t item, unsigned thread)
{
    (void)thread;
    const struct measuring *measuring = context;
    const struct roster *roster = measuring->roster;
    const size_t group = item % roster->groups, first = item / roster->groups * POINTS_AT_ONCE;
    const size_t count = MIN(POINTS_AT_ONCE, measuring->count - first);
    pick_t picks[POINTS_AT_ONCE + KERNEL_SPARE];
    int32_t own_slots[POINTS_AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        picks[i] = (pick_t)i;
        own_slots[i] = NO_SLOT;
    }
    picks_pad(picks, count);

    int16_t *gaps = measuring->gaps + group * measuring->count + first;
    roster->lattice->view->engine.kernel->nearest_other(points_from(measuring->points, first),
                                                        picks, count, roster_group(roster, group),
                                                        own_slots, gaps, &(struct lookahead){0});
    for (size_t i = 0; i < count; i++)
        gaps[i] = (int16_t)MAX(gaps[i] - measuring->allowance, 0);
}

int16_t *gaps_measure(const struct roster *roster, struct points points, size_t count,
                      int allowance)
{
    struct measuring measuring = {roster, points, count, allowance,
                                  alloc_array(roster->groups * count, sizeof(int16_t))};
    pool_for(roster->lattice->view->engine.pool, roster->groups * divide_up(count, POINTS_AT_ONCE),
             measure_some, &measuring);
    return measuring.gaps;
}

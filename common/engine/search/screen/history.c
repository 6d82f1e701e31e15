#include "common/engine/search/screen/history.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"

/* Divides INT16_MAX, in fewer than 256 parts. */
#define UNIT_OF_THE_RANGE 151

struct history {
    size_t passes;
    const struct roster *roster;
    int16_t *points;      /* by slot, then stamp */
    int (*taken)[STAMPS]; /* by group */
    struct aged_drifts *drifts;
};

size_t history_bytes(const struct roster *roster)
{
    return roster->count * STAMPS * 2 * roster->points.words * sizeof(int16_t);
}

struct history *history_new(const struct roster *roster)
{
    struct history *history = alloc_zeroed(1, sizeof *history);
    history->points = alloc_array(history_bytes(roster), 1);
    history->taken = alloc_zeroed(roster->groups, sizeof *history->taken);
    history->drifts = alloc_zeroed(roster->groups, sizeof *history->drifts);
    return history;
}

void history_free(struct history *history)
{
    if (!history)
        return;
    free(history->points);
    free(history->taken);
    free(history->drifts);
    free(history);
}

uint8_t history_now(const struct history *history)
{
    return (uint8_t)((history->passes - 1) % STAMPS);
}

const struct aged_drifts *history_drifts(const struct history *history, size_t group)
{
    return &history->drifts[group];
}

static void record_group(void *context, size_t group, unsigned thread)
{
    (void)thread;
    const struct history *history = context;
    const struct roster *roster = history->roster;
    const size_t length = 2 * roster->points.words, known = MIN(history->passes - 1, STAMPS);
    const size_t size = roster->group_panels * roster->panels.width, now = history_now(history);
    int *taken = history->taken[group], owed[STAMPS] = {0}, most = 0;
    for (size_t slot = group * size; slot < MIN((group + 1) * size, roster->count); slot++) {
        const int16_t *point = points_from(roster->points, slot).values;
        int16_t *past = history->points + slot * STAMPS * length;
        /* What a centre that has stood still had moved was taken before. */
        for (size_t stamp = 0; roster->drifts[slot] && stamp < known; stamp++) {
            const int net = points_apart(point, past + stamp * length, length);
            owed[stamp] = MAX(net - taken[stamp], owed[stamp]);
            most = MAX(owed[stamp], most);
        }
        memcpy(past + now * length, point, length * sizeof *point);
    }

    /* Rounded up, in units so chosen that no product overflows. */
    struct aged_drifts *drifts = &history->drifts[group];
    drifts->unit =
        (int16_t)(most > INT16_MAX / 2 ? UNIT_OF_THE_RANGE : divide_up((size_t)most, UINT8_MAX));
    for (size_t stamp = 0; stamp < STAMPS; stamp++) {
        drifts->units[stamp] =
            most ? (uint8_t)divide_up((size_t)owed[stamp], (size_t)drifts->unit) : 0;
        taken[stamp] += drifts->units[stamp] * drifts->unit;
    }
    taken[now] = 0;
}

void history_record(struct history *history, const struct roster *roster)
{
    history->roster = roster;
    history->passes++;
    pool_for(roster->lattice->view->engine.pool, roster->groups, record_group, history);
}

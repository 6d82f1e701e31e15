#include "common/engine/search/grouping.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"

#define REFINEMENTS 3
/* A direction to split in is found from about this many members. */
#define SAMPLE_SIZE 64

struct member {
    double key;
    int32_t id;
};

struct cell {
    struct member *members;
    size_t count;
};

struct grouping {
    const struct centres *centres;
    size_t size, leaf;
    double *poles; /* two rows for each thread */
    struct cell *cells, *halves;
};

static const double *centre_of(const struct grouping *grouping, struct member member)
{
    return grouping->centres->dense + (size_t)member.id * grouping->centres->view->stride;
}

static void set_pole(const struct grouping *grouping, double *pole, const struct member *members,
                     size_t count)
{
    const struct view *view = grouping->centres->view;
    memset(pole, 0, view->stride * sizeof *pole);
    for (size_t i = 0; i < count; i++)
        view->engine.kernel->add_scaled(pole, centre_of(grouping, members[i]), 1 / (double)count,
                                        view->stride);
}

/* Moves the `first` least keys to the front. */
static void partition(struct cell cell, size_t first)
{
    struct member *members = cell.members;
    for (ptrdiff_t low = 0, high = (ptrdiff_t)cell.count - 1; low < high;) {
        const double pivot = members[first].key;
        ptrdiff_t i = low, j = high;
        while (i <= j) {
            while (members[i].key < pivot)
                i++;
            while (members[j].key > pivot)
                j--;
            if (i <= j) {
                const struct member swapped = members[i];
                members[i++] = members[j];
                members[j--] = swapped;
            }
        }
        low = j < (ptrdiff_t)first ? i : low;
        high = i > (ptrdiff_t)first ? j : high;
    }
}

/* Puts first those that lean most to the first pole, or with one pole, those nearest to it. */
static void split(const struct grouping *grouping, const double *poles, size_t pole_count,
                  struct cell cell, size_t first)
{
    const struct view *view = grouping->centres->view;
    for (size_t i = 0; i < cell.count; i++) {
        double distances[2] = {0};
        view->engine.kernel->distances_to_all(centre_of(grouping, cell.members[i]), view->stride,
                                              FOLD_SQUARES, poles, pole_count, distances);
        cell.members[i].key = distances[0] - distances[1];
    }
    partition(cell, first);
}

/* Two-means with the sizes fixed, from the mean and the centre farthest from it. */
static void bisect(void *context, size_t item, unsigned thread)
{
    const struct grouping *grouping = context;
    const struct cell cell = grouping->cells[item];
    const size_t stride = grouping->centres->view->stride;
    const size_t run = cell.count > grouping->size ? grouping->size : grouping->leaf;
    const size_t left = divide_up(cell.count, run) / 2 * run;
    double *poles = grouping->poles + 2 * stride * thread;

    struct member sampled[SAMPLE_SIZE] = {0};
    const struct cell sample = {sampled, MIN(cell.count, SAMPLE_SIZE)};
    const size_t sample_left = clamp_size(left * sample.count / cell.count, 1, sample.count - 1);
    for (size_t i = 0; i < sample.count; i++)
        sampled[i] = cell.members[i * cell.count / sample.count];
    set_pole(grouping, poles, sampled, sample.count);
    split(grouping, poles, 1, sample, sample.count - 1);
    set_pole(grouping, poles + stride, &sampled[sample.count - 1], 1);
    for (int i = 0; i < REFINEMENTS; i++) {
        split(grouping, poles, 2, sample, sample_left);
        set_pole(grouping, poles, sampled, sample_left);
        set_pole(grouping, poles + stride, sampled + sample_left, sample.count - sample_left);
    }
    split(grouping, poles, 2, cell, left);
    grouping->halves[2 * item] = (struct cell){cell.members, left};
    grouping->halves[2 * item + 1] = (struct cell){cell.members + left, cell.count - left};
}

static void arrange(const struct centres *centres, size_t size, size_t leaf, struct member *members)
{
    const struct view *view = centres->view;
    const size_t groups = divide_up(centres->count, leaf);
    struct grouping grouping = {centres,
                                size,
                                leaf,
                                alloc_array(2 * view->stride, view->threads * sizeof(double)),
                                alloc_array(groups, sizeof(struct cell)),
                                alloc_array(groups, sizeof(struct cell))};
    grouping.cells[0] = (struct cell){members, centres->count};
    for (size_t count = 1; count;) {
        pool_for(view->engine.pool, count, bisect, &grouping);
        const size_t halves = 2 * count;
        count = 0;
        for (size_t h = 0; h < halves; h++)
            if (grouping.halves[h].count > leaf)
                grouping.cells[count++] = grouping.halves[h];
    }
    free(grouping.poles);
    free(grouping.cells);
    free(grouping.halves);
}

int32_t *grouping_order(const struct centres *centres, size_t size, size_t leaf)
{
    assert(leaf > 0 && size % leaf == 0);
    struct member *members = alloc_array(centres->count, sizeof *members);
    int32_t *order = alloc_array(centres->count, sizeof *order);
    for (size_t i = 0; i < centres->count; i++)
        members[i] = (struct member){.id = (int32_t)i};
    if (centres->count > leaf)
        arrange(centres, size, leaf, members);
    for (size_t i = 0; i < centres->count; i++)
        order[i] = members[i].id;
    free(members);
    return order;
}

#include "common/engine/screen/grouping.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"

#define REFINEMENTS 4

struct ranked {
    double key;
    int32_t id;
};

struct grouping {
    const struct centres *centres;
    size_t size;
    double *poles; /* two rows */
};

static int by_key(const void *left, const void *right)
{
    return COMPARE(((const struct ranked *)left)->key, ((const struct ranked *)right)->key);
}

static void set_pole(const struct grouping *grouping, size_t pole, const struct ranked *members,
                     size_t count)
{
    const struct view *view = grouping->centres->view;
    double *mean = memset(grouping->poles + pole * view->stride, 0, view->stride * sizeof(double));
    for (size_t i = 0; i < count; i++)
        view->engine.kernel->add_scaled(mean,
                                        grouping->centres->dense + members[i].id * view->stride,
                                        1 / (double)count, view->stride);
}

/* From the first pole to the second, or with one pole, outwards from it. */
static void sort_by_poles(const struct grouping *grouping, size_t poles, struct ranked *members,
                          size_t count)
{
    const struct view *view = grouping->centres->view;
    for (size_t i = 0; i < count; i++) {
        double distances[2] = {0};
        view->engine.kernel->distances_to_all(grouping->centres->dense +
                                                  members[i].id * view->stride,
                                              view->stride, grouping->poles, poles, distances);
        members[i].key = distances[0] - distances[1];
    }
    qsort(members, count, sizeof *members, by_key);
}

/* Two-means with the sizes fixed, from the mean and the centre farthest from it. */
static void bisect(const struct grouping *grouping, struct ranked *members, size_t count)
{
    if (count <= grouping->size)
        return;
    const size_t left = divide_up(count, grouping->size) / 2 * grouping->size;
    set_pole(grouping, 0, members, count);
    sort_by_poles(grouping, 1, members, count);
    set_pole(grouping, 1, &members[count - 1], 1);
    for (int i = 0; i < REFINEMENTS; i++) {
        sort_by_poles(grouping, 2, members, count);
        set_pole(grouping, 0, members, left);
        set_pole(grouping, 1, members + left, count - left);
    }
    bisect(grouping, members, left);
    bisect(grouping, members + left, count - left);
}

void grouping_arrange(const struct centres *centres, size_t size, int32_t *order)
{
    const struct grouping grouping = {centres, size,
                                      alloc_array(2 * centres->view->stride, sizeof(double))};
    struct ranked *members = alloc_array(centres->count, sizeof *members);
    for (size_t i = 0; i < centres->count; i++)
        members[i].id = order[i];
    bisect(&grouping, members, centres->count);
    for (size_t i = 0; i < centres->count; i++)
        order[i] = members[i].id;
    free(members);
    free(grouping.poles);
}

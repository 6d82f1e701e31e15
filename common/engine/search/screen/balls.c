#include "common/engine/search/screen/balls.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"

/* The middle is rounded toward the origin, which keeps it within POINT_RADIUS. Returns the radius.
 */
static int enclose(struct points members, size_t count, struct points middle)
{
    const size_t length = 2 * members.words;
    for (size_t j = 0; j < length; j++) {
        int64_t sum = 0;
        for (size_t i = 0; i < count; i++)
            sum += members.values[i * length + j];
        middle.values[j] = (int16_t)(sum / (int64_t)count);
    }
    int radius = 0;
    for (size_t i = 0; i < count; i++)
        radius = MAX(points_apart(points_from(members, i).values, middle.values, length), radius);
    *middle.norms = 0;
    for (size_t j = 0; j < length; j++) {
        *middle.norms += middle.values[j] * middle.values[j];
        middle.values[j] = (int16_t)(-2 * middle.values[j]);
    }
    return radius;
}

struct balls balls_new(const struct roster *roster)
{
    const size_t leaf = roster_group_size(roster) / GROUP_LEAVES;
    const size_t count = divide_up(roster->count, leaf);
    const struct balls balls = {points_new(count, roster->points.words, SCORE_EXCLUDED), count,
                                leaf, alloc_zeroed(roster->groups, sizeof *balls.radii)};
    for (size_t b = 0; b < count; b++) {
        const int radius =
            enclose(points_from(roster->points, b * leaf), MIN(leaf, roster->count - b * leaf),
                    points_from(balls.middles, b));
        balls.radii[b / GROUP_LEAVES] = (int16_t)MAX(radius, balls.radii[b / GROUP_LEAVES]);
    }
    return balls;
}

void balls_free(struct balls balls)
{
    points_free(balls.middles);
    free(balls.radii);
}

/* Turns each row's nearest ball into the slot of the nearest centre in it, at distance `least`. */
static void guess_slots(const struct balls *balls, const struct contest *contest)
{
    const struct roster *roster = contest->roster;
    const size_t places = contest->swept.places;
    int32_t tried[MOST_BLOCK_ROWS], *slots = contest->swept.slots;
    int16_t distances[MOST_BLOCK_ROWS], *least = contest->least;
    for (size_t row = 0; row < places; row++) {
        tried[row] = slots[row] *= (int32_t)balls->leaf;
        least[row] = BOUND_UNKNOWN;
    }
    for (size_t i = 0; i < balls->leaf; i++) {
        contest->kernel->distance_above(contest->rounded->points, contest->every_row, places,
                                        roster->doubled, tried, distances);
        for (size_t row = 0; row < places; row++) {
            slots[row] = distances[row] < least[row] ? tried[row] : slots[row];
            least[row] = (int16_t)MIN(distances[row], least[row]);
            tried[row] = MIN(tried[row] + 1, (int32_t)roster->count - 1);
        }
    }
}

void balls_sweep(const struct balls *balls, const struct contest *contest, int16_t *above)
{
    struct swept found = contest->swept;
    found.group_size = GROUP_LEAVES;
    contest->kernel->sweep(contest->rounded->points, balls->middles, balls->count, found);
    guess_slots(balls, contest);
    /* Takes the radii off, and gathers the least that is left. */
    for (size_t group = 0; group < contest->roster->groups; group++)
        contest->kernel->loosen(found.groups + group * found.places, balls->radii[group],
                                found.places, found.nearest);
    /* Nothing better is known of the guess's neighbours, so every row goes to the contest. */
    memcpy(found.second, found.nearest, found.places * sizeof *found.second);
    memcpy(above, contest->least, found.places * sizeof *above);
}

#include "tests/sim/cluster.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "tests/sim/user.h"

/* Simulated seconds. */
#define TIME_LIMIT 20000
#define TIME_TO_TIDY 200

static size_t *random_sizes(dice_t *dice, size_t rows, size_t shards)
{
    size_t *sizes = alloc_array(shards, sizeof *sizes);
    for (size_t s = 0; s < shards; rows -= sizes[s++]) {
        const size_t most = rows - (shards - s - 1);
        sizes[s] = s + 1 == shards ? most : 1 + roll(dice, most);
    }
    return sizes;
}

static void lend_shards(struct world *world, struct user *user, size_t shards)
{
    user->stage = USER_SUBMITTING;
    user->request.dataset =
        master_expect_dataset((struct master *)world->hosts[MASTER].core, "",
                              table_shape(user->rows), user->shard_rows, shards);
    for (size_t s = 0, offset = 0; s < shards; offset += user->shard_rows[s++]) {
        const struct table rows = table_slice(user->rows, offset, user->shard_rows[s]);
        vault_lend(world->hosts[roll(&world->plan.dice, world->plan.workers)].vault,
                   user->request.dataset, offset, &rows);
    }
}

struct outcome cluster_fit(struct cluster_plan plan, const struct table *rows,
                           const struct table *start, Lloyd__Fit request)
{
    const size_t shards = MIN(plan.shards, rows->rows);
    size_t *sizes = random_sizes(&plan.dice, rows->rows, shards);
    struct world world;
    struct user user = user_new(&world);
    user.rows = rows;
    user.start = start;
    user.shard_rows = sizes;
    user.request = request;
    world_init(&world, plan, &user.core);
    if (!plan.faults)
        lend_shards(&world, &user, shards);

    while (user.stage != USER_DONE && world.now < TIME_LIMIT)
        world_step(&world);
    struct error *error = &user.outcome.error;
    if (user.stage != USER_DONE)
        error_set(error, ERROR_FAILED, "the user is stuck in stage %d", user.stage);
    for (const double end = world.now + TIME_TO_TIDY;
         plan.faults && !error->kind && world_shards_on_disk(&world); world_step(&world))
        if (world.now > end)
            error_set(error, ERROR_FAILED, "shards were left behind");

    user.outcome.mishaps = world.mishaps;
    world_free(&world);
    free(sizes);
    return user.outcome;
}

const char *outcome_difference(const struct outcome *a, const struct outcome *b)
{
    if (a->error.kind || b->error.kind)
        return a->error.kind ? a->error.message : b->error.message;
    if (a->iterations != b->iterations || a->converged != b->converged)
        return "the iterations";
    if (!tables_equal(&a->centres, &b->centres))
        return "the centres";
    if (!tables_equal(&a->labels, &b->labels))
        return "the labels";
    return a->cost != b->cost ? "the cost" : NULL;
}

void outcome_free(struct outcome *outcome)
{
    table_free(&outcome->centres);
    table_free(&outcome->labels);
}

struct cluster_plan plain_plan(void)
{
    return (struct cluster_plan){0, 1, 1, {&kernel_portable, .plain = true}, .faults = false};
}

Lloyd__Fit any_request(dice_t *dice, size_t rows, size_t most_k)
{
    Lloyd__Fit request = LLOYD__FIT__INIT;
    request.k = 1 + roll(dice, MIN(rows, most_k));
    request.init = (Lloyd__Fit__Init)roll(dice, LLOYD__FIT__INIT__PARALLEL + 1);
    request.oversampling = roll(dice, 2) ? 0.5 : 2;
    request.rounds = 5;
    request.seed = roll(dice, UINT64_MAX);
    request.max_iterations = roll(dice, 14);
    request.tolerance = roll(dice, 3) ? 0 : 0.02;
    request.empty = roll(dice, 4) ? LLOYD__FIT__EMPTY_RULE__RELOCATE : LLOYD__FIT__EMPTY_RULE__DROP;
    return request;
}

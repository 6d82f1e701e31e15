#include "common/engine/assignment.h"

#include <stdlib.h>

#include "common/base/alloc.h"

struct assignment *assignment_new(struct search *search, const struct table *centres,
                                  const struct grid *grid)
{
    const struct view *view = search->view;
    struct assignment *assignment = alloc_zeroed(1, sizeof *assignment);
    assignment->view = view;
    assignment->search = search;
    assignment->is_due = true;
    assignment->centres = centres_new(view, centres);
    assignment->labels = alloc_array(view->places, sizeof *assignment->labels);
    assignment->moves = pairs_new(view->threads, 2 * view->block_rows); /* to, and then from */
    assignment->touched = alloc_zeroed(centres->rows, sizeof *assignment->touched);
    if (grid)
        assignment->sums = sums_new(view, grid, centres->rows);
    return assignment;
}

void assignment_free(struct assignment *assignment)
{
    if (!assignment)
        return;
    if (assignment->sums)
        assignment->sums->free(assignment->sums);
    centres_free(assignment->centres);
    free(assignment->labels);
    pairs_free(assignment->moves, assignment->view->threads);
    free(assignment->touched);
    free(assignment);
}

/* Reads first, so that the threads do not fight over the cache line. */
static void mark(atomic_bool *flag)
{
    if (!atomic_load_explicit(flag, memory_order_relaxed))
        atomic_store_explicit(flag, true, memory_order_relaxed);
}

static void assign_block(struct assignment *assignment, const struct block *block, unsigned thread)
{
    int32_t *labels = assignment->labels + block->first;
    if (!assignment->started)
        memset(labels, NO_CENTRE, block_places(block) * sizeof *labels);

    struct pairs moves = assignment->moves[thread];
    assignment->search->strategy->reassign(assignment->search, block, thread, labels, &moves);
    int32_t *from = moves.centres + moves.count;
    for (size_t i = 0; i < moves.count; i++) {
        from[i] = labels[moves.rows[i]];
        labels[moves.rows[i]] = moves.centres[i];
    }
    atomic_bool *touched = assignment->touched;
    for (size_t i = 0; assignment->sums && i < moves.count; i++) {
        mark(&touched[moves.centres[i]]);
        if (from[i] != NO_CENTRE)
            mark(&touched[from[i]]);
    }
    if (assignment->sums && moves.count)
        assignment->sums->move(assignment->sums, block, thread, &moves, from);
    atomic_fetch_add_explicit(&assignment->changed, moves.count, memory_order_relaxed);
}

void assignment_move(struct assignment *assignment, const struct cluster_rows *moved)
{
    if (moved->rows.rows == 0)
        return;
    centres_move(assignment->centres, moved->ids.values, &moved->rows);
    assignment->is_due = true;
}

struct pass {
    struct assignment *assignment;
    block_fn *visit;
    void *context;
};

static void pass_block(void *context, const struct block *block, unsigned thread)
{
    const struct pass *pass = context;
    if (pass->assignment->is_due)
        assign_block(pass->assignment, block, thread);
    if (pass->visit)
        pass->visit(pass->context, block, thread);
}

bool assignment_visit(struct assignment *assignment, block_fn *visit, void *context)
{
    atomic_store(&assignment->changed, 0);
    if (!assignment->is_due && !visit)
        return true;
    const enum aim aim = assignment->started ? AIM_NEXT_PASS : AIM_FIRST_PASS;
    if (assignment->is_due)
        search_aim(assignment->search, assignment->centres, assignment->sums ? aim : AIM_ONLY_PASS);
    table_free(&assignment->centres->before);
    const bool finished =
        view_for_blocks(assignment->view, pass_block, &(struct pass){assignment, visit, context});
    assignment->started = true;
    assignment->is_due = false;
    return finished;
}

bool assignment_pass(struct assignment *assignment, uint64_t *changed)
{
    const bool finished = assignment_visit(assignment, NULL, NULL);
    *changed = atomic_load(&assignment->changed);
    return finished;
}

struct cluster_rows assignment_take_gains(struct assignment *assignment)
{
    const size_t k = assignment->centres->count;
    struct table ids = table_new_dense(VALUE_I32, k, 1);
    ids.rows = 0;
    for (size_t c = 0; c < k; c++)
        if (atomic_exchange_explicit(&assignment->touched[c], false, memory_order_relaxed))
            ((int32_t *)ids.values)[ids.rows++] = (int32_t)c;
    return (struct cluster_rows){ids,
                                 assignment->sums->take(assignment->sums, ids.values, ids.rows)};
}

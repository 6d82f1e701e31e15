/* Which copies of the shards a run has computed from, and what follows if one of them is damaged.
 */
#include "master/data/transfers.h"
#include "master/jobs/outcomes.h"
#include "master/jobs/run.h"

void run_note_sources(struct run *run, size_t part)
{
    const uint64_t worker = run->plan.assignees[part].node->id;
    for (size_t s = 0; s < run->round.shard_count; s++) {
        struct provenance *known = &run->provenance[s];
        if (run->round.shards[s].part == part && (!known->from || known->worker != worker))
            *known = (struct provenance){known->from ? FROM_SEVERAL : FROM_ONE, worker};
    }
}

static bool may_rest_on(const struct run *run, size_t shard, const struct node *node)
{
    const struct provenance known = run->provenance[shard];
    return run->job->interrupted || known.from == FROM_SEVERAL ||
           (known.from == FROM_ONE && known.worker == node->id);
}

void runs_on_damage(struct master *master, const struct node *node, uint64_t dataset,
                    uint64_t offset)
{
    /* These have no run yet, but may have a checkpoint. */
    TAILQ_FOREACH_SAFE (job, &master->jobs)
        if (job->interrupted && !job->run && !job_is_finished(job) &&
            job_info(job)->fit->dataset == dataset)
            job_start_over(master, job);
    TAILQ_FOREACH_SAFE (run, &master->runs) {
        if (!run->job || run->dataset->id != dataset || !dataset_shard_at(run->dataset, offset))
            continue;
        const size_t shard = dataset_place(run->dataset, offset);
        if (!run->labels_only && may_rest_on(run, shard, node))
            job_start_over(master, run->job);
        else if (!run_is_waiting(run) &&
                 run->plan.assignees[run->round.shards[shard].part].node == node)
            run_drop_plan(master, run);
    }
}

/* Returns whether any check of the shard is still under way. */
static bool check_former_copies(struct master *master, const struct run *run, size_t place)
{
    const struct dataset_shard *shard = &run->dataset->shards[place];
    bool checking = false;
    for (unsigned h = 0; h < shard->holder_count; h++) {
        struct node *holder = shard->holders[h];
        if (holder->id == run->provenance[place].worker || !may_rest_on(run, place, holder))
            continue;
        if (!run->audit.asked && !transfers_count(master, run->dataset, shard, holder))
            transfer_check(master, run->dataset, shard, holder);
        checking |= transfers_count(master, run->dataset, shard, holder) > 0;
    }
    return checking;
}

bool run_audit(struct master *master, struct run *run)
{
    for (; run->audit.shard < run->dataset->shard_count; run->audit.shard++) {
        run->audit.asked = check_former_copies(master, run, run->audit.shard);
        if (run->audit.asked)
            return false;
    }
    return true;
}

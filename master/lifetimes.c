#include "master/lifetimes.h"

#include <inttypes.h>

#include "master/base/clients.h"
#include "master/data/attach.h"
#include "master/data/uploads.h"
#include "master/jobs/jobs.h"

#define TICKS_FOR_A_WORKER 10
/* The time that a temporary dataset's client has to come back, after a restart or a lost
 * connection. */
#define TICKS_FOR_AN_OWNER 60

static void on_removed(struct master *master, const struct entry *entry, const struct error *error)
{
    struct dataset *dataset = dataset_by_id(master, entry->subject);
    entry_answer(master, entry, error);
    if (error)
        dataset->state = DATASET_COMPLETE;
    else
        dataset_free(master, dataset);
}

static void remove_complete(struct master *master, struct dataset *dataset, struct caller caller)
{
    jobs_let_go_of(master, dataset->id);
    dataset->state = DATASET_REMOVING;
    struct entry *entry = entry_new(on_removed, dataset->id, caller);
    entry_put(entry, LLOYD__RECORD_KIND__RECORD_DATASET, dataset->id, NULL);
    journal_add(master, entry);
}

bool dataset_remove(struct master *master, struct caller caller, const char *name,
                    struct error *error)
{
    struct dataset *dataset = dataset_named(master, name, error);
    if (!dataset)
        return false;
    if (dataset->state != DATASET_COMPLETE)
        return error_set(error, ERROR_FAILED, "dataset %s is being added or removed", name);
    const uint64_t job = job_unfinished_on(master, dataset->id);
    if (job)
        return error_set(error, ERROR_FAILED,
                         "job %" PRIu64 " is using dataset %s: wait for it, or cancel it", job,
                         name);
    outbox_log(master->outbox, "dataset %s is being removed", name);
    remove_complete(master, dataset, caller);
    return true;
}

static bool is_unneeded(const struct master *master, const struct dataset *dataset)
{
    if (*dataset->name || dataset->permanent)
        return false;
    const bool kept = dataset->owned ? client_find(master, dataset->owner.peer) != NULL
                                     : dataset->waited_ticks < TICKS_FOR_AN_OWNER;
    return !kept && !jobs_need_dataset(master, dataset->id);
}

void datasets_on_client_lost(struct master *master, struct peer client)
{
    TAILQ_FOREACH_SAFE (dataset, &master->datasets)
        if (dataset->state == DATASET_COMPLETE && !dataset->claimed &&
            peer_equal(dataset->owner.peer, client)) {
            dataset->owned = false;
            dataset->waited_ticks = 0;
        }
}

void datasets_review(struct master *master)
{
    TAILQ_FOREACH_SAFE (dataset, &master->datasets) {
        struct error why;
        if (dataset->state == DATASET_COMPLETE && is_unneeded(master, dataset)) {
            remove_complete(master, dataset, NOBODY);
        } else if (dataset->state > DATASET_FILLING) {
            continue;
        } else if (!client_find(master, dataset->owner.peer)) {
            error_set(&why, ERROR_FAILED, "its client left");
            dataset_abandon(master, dataset, &why);
        } else if (dataset->state == DATASET_RESERVED && nodes_ready(master)) {
            dataset->state = DATASET_FILLING;
            (dataset->attach ? attach_start : upload_start)(master, dataset);
        } else if (dataset->state == DATASET_RESERVED &&
                   dataset->waited_ticks > TICKS_FOR_A_WORKER) {
            error_set(&why, ERROR_FAILED, "the master has no workers: start a lloyd-worker");
            dataset_abandon(master, dataset, &why);
        }
    }
}

void datasets_tick(struct master *master)
{
    TAILQ_FOREACH_SAFE (dataset, &master->datasets) {
        dataset->waited_ticks++;
        if (dataset->attach && dataset->state == DATASET_FILLING)
            attach_tick(master, dataset);
    }
}

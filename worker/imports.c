#include "worker/imports.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/table/cutter.h"
#include "worker/lanes.h"

static void send_reply(struct worker *worker, Lloyd__WorkerMessage__KindCase kind,
                       const void *reply)
{
    struct draft draft;
    memcpy(report_draft(&draft, kind), reply,
           ((const ProtobufCMessage *)reply)->descriptor->sizeof_message);
    report_send(worker, &draft, NULL);
}

static struct errand errand_of(struct chore *chore)
{
    return (struct errand){.arena = &chore->arena, .abandoned = &chore->unwanted};
}

static void probe(struct task *task)
{
    struct chore *chore = (struct chore *)task;
    Lloyd__Probed *reply = chore->reply = wire_new(&chore->arena, &lloyd__probed__descriptor);
    const struct files *files = chore->options->files;
    const struct errand errand = errand_of(chore);
    reply->dataset = chore->label.dataset;
    reply->fingerprints = ((const Lloyd__Probe *)chore->request)->fingerprints;
    if (files)
        files->probe(files, chore->request, reply, &errand);
}

static void probed(struct worker *worker, struct chore *chore)
{
    send_reply(worker, LLOYD__WORKER_MESSAGE__KIND_PROBED, chore->reply);
}

void import_probe(struct worker *worker, const Lloyd__Probe *order)
{
    lane_add(worker, &worker->import_lane,
             (struct chore){.task.run = probe, .done = probed, .label.dataset = order->dataset},
             order);
}

static void count(struct task *task)
{
    struct chore *chore = (struct chore *)task;
    Lloyd__Counted *reply = chore->reply = wire_new(&chore->arena, &lloyd__counted__descriptor);
    const struct files *files = chore->options->files;
    const struct errand errand = errand_of(chore);
    reply->dataset = chore->label.dataset;
    if (!files->count(files, chore->request, reply, &errand, &chore->error))
        reply->failure = wire_failure(&chore->arena, &chore->error);
}

static void counted(struct worker *worker, struct chore *chore)
{
    send_reply(worker, LLOYD__WORKER_MESSAGE__KIND_COUNTED, chore->reply);
}

void import_count(struct worker *worker, const Lloyd__Count *order)
{
    if (worker->options.files)
        lane_add(
            worker, &worker->import_lane,
            (struct chore){.task.run = count, .done = counted, .label.dataset = order->dataset},
            order);
}

struct storing {
    struct chore *chore;
    size_t capacity; /* of the reply's shards */
};

static bool store_rows(void *context, const struct table *rows, uint64_t offset,
                       struct error *error)
{
    struct storing *storing = context;
    struct chore *chore = storing->chore;
    const Lloyd__Import *order = chore->request;
    Lloyd__Imported *reply = chore->reply;
    struct vault *vault = chore->options->vault;
    struct cutter cutter = cutter_new(rows, 1, order->least_shards);
    reply->shards = alloc_reserve(reply->shards, &storing->capacity,
                                  reply->n_shards + cutter.most_shards, sizeof(Lloyd__Shard *));
    bool ok = true;
    while (ok && cutter_next(&cutter)) {
        const struct shard_label label =
            shard_label(chore->label.dataset, offset + cutter.offset, &cutter.shard);
        ok = vault->store(vault, &label, &cutter.shard, error);
        if (ok)
            reply->shards[reply->n_shards++] = wire_shard(&chore->arena, &label);
    }
    cutter_free(&cutter);
    return ok;
}

static void import(struct task *task)
{
    struct chore *chore = (struct chore *)task;
    Lloyd__Imported *reply = chore->reply = wire_new(&chore->arena, &lloyd__imported__descriptor);
    const struct files *files = chore->options->files;
    struct storing storing = {.chore = chore};
    const struct errand errand = {&chore->arena, &chore->unwanted, store_rows, &storing};
    reply->dataset = chore->label.dataset;
    if (!files->import(files, chore->request, reply, &errand, &chore->error))
        reply->failure = wire_failure(&chore->arena, &chore->error);
    arena_adopt(&chore->arena, reply->shards);
}

/* What a failed import has stored goes when the master drops the dataset. */
static void imported(struct worker *worker, struct chore *chore)
{
    const Lloyd__Imported *reply = chore->reply;
    for (size_t s = 0; s < reply->n_shards; s++) {
        const struct shard_label label = wire_read_shard(reply->shards[s]);
        shard_index_put(&worker->shards, &label);
    }
    send_reply(worker, LLOYD__WORKER_MESSAGE__KIND_IMPORTED, reply);
}

void import_files(struct worker *worker, const Lloyd__Import *order)
{
    if (worker->options.files && order->count)
        lane_add(worker, &worker->import_lane,
                 (struct chore){
                     .task.run = import, .done = imported, .label.dataset = order->count->dataset},
                 order);
}

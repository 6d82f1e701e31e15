/* Importing files as shards. It has a lane of its own, since reading a large file takes long. */
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/table/cutter.h"
#include "worker/state.h"

static void send_reply(struct worker *worker, Lloyd__WorkerMessage__KindCase kind,
                       const void *reply)
{
    struct draft draft;
    memcpy(report_draft(&draft, kind), reply,
           ((const ProtobufCMessage *)reply)->descriptor->sizeof_message);
    report_send(worker, &draft, NULL);
}

static void probe(struct task *task)
{
    struct chore *chore = (struct chore *)task;
    Lloyd__Probed *reply = chore->reply = wire_new(&chore->arena, &lloyd__probed__descriptor);
    const struct files *files = chore->options->files;
    reply->dataset = chore->label.dataset;
    if (files)
        files->probe(files, chore->request, reply, &chore->arena);
}

static void probed(struct worker *worker, struct chore *chore)
{
    send_reply(worker, LLOYD__WORKER_MESSAGE__KIND_PROBED, chore->reply);
}

void import_probe(struct worker *worker, const Lloyd__Probe *order)
{
    chore_add(worker, &worker->import_lane,
              (struct chore){.task.run = probe, .done = probed, .label.dataset = order->dataset},
              order);
}

static bool store_rows(void *context, const struct table *parts, size_t count, struct error *error)
{
    struct chore *chore = context;
    const Lloyd__Import *order = chore->request;
    Lloyd__Imported *reply = chore->reply;
    struct vault *vault = chore->options->vault;
    struct cutter cutter = cutter_new(parts, count, order->least_shards);
    reply->shards = arena_alloc(&chore->arena, cutter.most_shards, sizeof(Lloyd__Shard *));
    while (cutter_next(&cutter)) {
        const struct shard_label label =
            shard_label(order->dataset, order->offset + cutter.offset, &cutter.shard);
        if (chore->unwanted)
            return error_set(error, ERROR_FAILED, "the import was abandoned");
        if (!vault->store(vault, &label, &cutter.shard, error))
            return false;
        reply->shards[reply->n_shards++] = wire_shard(&chore->arena, &label);
    }
    return true;
}

static void import(struct task *task)
{
    struct chore *chore = (struct chore *)task;
    Lloyd__Imported *reply = chore->reply = wire_new(&chore->arena, &lloyd__imported__descriptor);
    const struct files *files = chore->options->files;
    reply->dataset = chore->label.dataset;
    reply->offset = chore->label.offset;
    if (!files->read(files, chore->request, reply, &chore->arena, store_rows, chore, &chore->error))
        reply->failure = wire_failure(&chore->arena, &chore->error);
}

/* What a failed import has stored goes when the master drops the dataset. */
static void imported(struct worker *worker, struct chore *chore)
{
    const Lloyd__Imported *reply = chore->reply;
    for (size_t s = 0; s < reply->n_shards; s++) {
        const Lloyd__Shard *shard = reply->shards[s];
        shard_index_put(&worker->shards,
                        &(struct shard_label){shard->dataset, shard->offset, shard->rows,
                                              shard->bytes, shard->checksum});
    }
    send_reply(worker, LLOYD__WORKER_MESSAGE__KIND_IMPORTED, reply);
}

void import_files(struct worker *worker, const Lloyd__Import *order)
{
    if (worker->options.files)
        chore_add(worker, &worker->import_lane,
                  (struct chore){.task.run = import,
                                 .done = imported,
                                 .label = {order->dataset, order->offset}},
                  order);
}

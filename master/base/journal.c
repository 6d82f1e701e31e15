#include "master/base/journal.h"

#include <assert.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "master/base/clients.h"

static void run(struct task *task)
{
    struct entry *entry = (struct entry *)task;
    if (entry->reads)
        entry->store->read(entry->store, entry->records, &entry->error);
    else if (entry->count)
        entry->store->commit(entry->store, entry->records, entry->count, &entry->error);
}

static void tidy(struct task *task)
{
    struct store *store = ((struct entry *)task)->store;
    store->tidy(store);
}

struct entry *entry_new(entry_done_fn *done, uint64_t subject, struct caller caller)
{
    struct entry *entry = alloc_zeroed(1, sizeof *entry);
    entry->task.run = run;
    entry->done = done;
    entry->subject = subject;
    entry->caller = caller;
    return entry;
}

void entry_put(struct entry *entry, Lloyd__RecordKind kind, uint64_t id, struct buffer *value)
{
    assert(entry->count < ENTRY_RECORDS);
    entry->records[entry->count++] = (struct record){kind, id, value};
}

void entry_put_counters(struct entry *entry, const struct master *master)
{
    entry_put(entry, LLOYD__RECORD_KIND__RECORD_CLUSTER, 0, wire_pack(&master->cluster));
}

void entry_answer(struct master *master, const struct entry *entry, const struct error *error)
{
    if (error)
        reply_failure(master, entry->caller, error);
    else
        reply_done(master, entry->caller);
}

void journal_add(struct master *master, struct entry *entry)
{
    entry->store = master->options.store;
    entry->task.brief = entry->store->instant;
    master->untidy |= entry->count && !entry->reads;
    if (TAILQ_EMPTY(&master->journal))
        outbox_run(master->outbox, &entry->task);
    TAILQ_INSERT_TAIL(&master->journal, entry, link);
}

void journal_tick(struct master *master)
{
    if (!master->untidy || !master->options.store->tidy || !TAILQ_EMPTY(&master->journal))
        return;
    struct entry *entry = entry_new(NULL, 0, NOBODY);
    entry->task.run = tidy;
    journal_add(master, entry);
    master->untidy = false;
}

static void remove_entry(struct master *master, struct entry *entry)
{
    TAILQ_REMOVE(&master->journal, entry, link);
    for (size_t i = 0; i < entry->count; i++)
        buffer_release(entry->records[i].value);
    free(entry);
}

bool journal_on_task_done(struct master *master, const struct task *task)
{
    struct entry *entry = TAILQ_FIRST(&master->journal);
    if (!entry || task != &entry->task)
        return false;
    if (entry->error.kind)
        outbox_log(master->outbox, "%s", entry->error.message);
    if (entry->done)
        entry->done(master, entry, entry->error.kind ? &entry->error : NULL);
    struct entry *next = TAILQ_NEXT(entry, link);
    remove_entry(master, entry);
    if (next)
        outbox_run(master->outbox, &next->task);
    return true;
}

void journal_free(struct master *master)
{
    TAILQ_FOREACH_SAFE (entry, &master->journal)
        remove_entry(master, entry);
}

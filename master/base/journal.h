/* The way to the store: one entry at a time, in order, off the loop. Whoever must not answer before
 * a change is durable answers from the entry's `done`. */
#pragma once

#include "master/base/state.h"

#define ENTRY_RECORDS 5

struct entry;

/* `error` is NULL if it succeeded. The subject may be gone by now. */
typedef void entry_done_fn(struct master *master, const struct entry *entry,
                           const struct error *error);

struct entry {
    struct task task;
    struct store *store;
    struct record records[ENTRY_RECORDS]; /* whose values it owns */
    size_t count;                         /* with none, it only waits for the entries before it */
    bool reads;                           /* its first record, and writes nothing */
    entry_done_fn *done;                  /* may be NULL */
    uint64_t subject;
    struct caller caller;
    struct error error;
    TAILQ_ENTRY(entry) link;
};

struct entry *entry_new(entry_done_fn *done, uint64_t subject, struct caller caller);

/* Takes over the value. NULL deletes the record. */
void entry_put(struct entry *entry, Lloyd__RecordKind kind, uint64_t id, struct buffer *value);
void entry_put_counters(struct entry *entry, const struct master *master);

/* An entry_done_fn that answers `done`, or the failure. */
void entry_answer(struct master *master, const struct entry *entry, const struct error *error);

/* Takes over the entry. */
void journal_add(struct master *master, struct entry *entry);

/* Lets the store tidy up, if it has been written to and nobody is waiting for it. */
void journal_tick(struct master *master);

/* Returns false if the task is not the journal's. */
bool journal_on_task_done(struct master *master, const struct task *task);
void journal_free(struct master *master);

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "master/store/store.h"

struct memory_store {
    struct store store;
    pthread_mutex_t lock;
    struct record *records; /* by ascending id */
    size_t count, capacity;
};

static struct record *find(const struct memory_store *memory, const struct record *key)
{
    for (size_t i = memory->count; i-- && memory->records[i].id >= key->id;)
        if (memory->records[i].kind == key->kind && memory->records[i].id == key->id)
            return &memory->records[i];
    return NULL;
}

static void put(struct memory_store *memory, struct record record)
{
    struct record *old = find(memory, &record);
    if (old) {
        buffer_release(old->value);
        memmove(old, old + 1, (size_t)(memory->records + --memory->count - old) * sizeof record);
    }
    if (!buffer_retain(record.value))
        return;
    memory->records =
        alloc_reserve(memory->records, &memory->capacity, memory->count + 1, sizeof record);
    size_t place = memory->count++;
    for (; place && memory->records[place - 1].id > record.id; place--)
        memory->records[place] = memory->records[place - 1];
    memory->records[place] = record;
}

static bool commit(struct store *store, const struct record *records, size_t count,
                   struct error *error)
{
    (void)error;
    struct memory_store *memory = (struct memory_store *)store;
    pthread_mutex_lock(&memory->lock);
    for (size_t i = 0; i < count; i++)
        put(memory, records[i]);
    pthread_mutex_unlock(&memory->lock);
    return true;
}

static bool read_record(struct store *store, struct record *record, struct error *error)
{
    (void)error;
    struct memory_store *memory = (struct memory_store *)store;
    pthread_mutex_lock(&memory->lock);
    const struct record *found = find(memory, record);
    record->value = found ? buffer_retain(found->value) : NULL;
    pthread_mutex_unlock(&memory->lock);
    return true;
}

static bool scan(struct store *store, Lloyd__RecordKind kind, record_fn *visit, void *context,
                 struct error *error)
{
    const struct memory_store *memory = (struct memory_store *)store;
    for (size_t i = 0; i < memory->count; i++)
        if (memory->records[i].kind == kind && !visit(context, &memory->records[i], error))
            return false;
    return true;
}

static void close_store(struct store *store)
{
    struct memory_store *memory = (struct memory_store *)store;
    for (size_t i = 0; i < memory->count; i++)
        buffer_release(memory->records[i].value);
    pthread_mutex_destroy(&memory->lock);
    free(memory->records);
    free(memory);
}

struct store *store_in_memory(void)
{
    struct memory_store *memory = alloc_zeroed(1, sizeof *memory);
    memory->store = (struct store){commit, read_record, scan, close_store, .instant = true};
    pthread_mutex_init(&memory->lock, NULL);
    return &memory->store;
}

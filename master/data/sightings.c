#include "master/data/sightings.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/numbers.h"
#include "common/table/cutter.h"

struct sighting {
    const Lloyd__Probed__File *file;
    const char *name;
    size_t witness;
};

struct sightings {
    struct sighting *begin, *end; /* in the files' order, with those of one file together */
    const struct witness *witnesses;
};

static int compare_files(const struct sighting *a, const struct sighting *b)
{
    return a->file->path != b->file->path ? COMPARE(a->file->path, b->file->path)
                                          : strverscmp(a->name, b->name);
}

static int compare_sightings(const void *left, const void *right)
{
    const struct sighting *a = left, *b = right;
    const int order = compare_files(a, b);
    return order ? order : COMPARE(a->witness, b->witness);
}

static struct sightings gather(const struct witness *witnesses, size_t count, struct arena *arena)
{
    size_t total = 0;
    for (size_t w = 0; w < count; w++)
        total += witnesses[w].probed->n_files;
    struct sighting *all = arena_alloc(arena, total, sizeof *all), *next = all;
    for (size_t w = 0; w < count; w++) {
        for (size_t f = 0; f < witnesses[w].probed->n_files; f++) {
            const Lloyd__Probed__File *file = witnesses[w].probed->files[f];
            *next++ = (struct sighting){file, wire_read_text(arena, file->name), w};
        }
    }
    qsort(all, total, sizeof *all, compare_sightings);
    return (struct sightings){all, next, witnesses};
}

static bool differs_from_the_last(const struct sighting *next)
{
    return compare_files(next - 1, next) == 0 &&
           next[-1].file->fingerprint != next->file->fingerprint;
}

bool sightings_agree(const struct witness *witnesses, size_t witness_count)
{
    struct arena arena = {0};
    const struct sightings sightings = gather(witnesses, witness_count, &arena);
    bool agree = true;
    for (const struct sighting *next = sightings.begin; next + 1 < sightings.end; next++)
        agree &= !differs_from_the_last(next + 1);
    arena_free(&arena);
    return agree;
}

static bool check(struct sightings sightings, const Lloyd__AttachDataset *request,
                  struct arena *arena, struct error *error)
{
    const struct sighting *next = sightings.begin, *end = sightings.end;
    const struct witness *witnesses = sightings.witnesses;
    for (uint32_t path = 0; path < request->n_paths; path++) {
        if (next == end || next->file->path != path) {
            const Lloyd__Probed *probed = witnesses->probed;
            return error_set(
                error, ERROR_INPUT, "no worker can read %s (worker %s: %s)",
                wire_read_text(arena, request->paths[path]), witnesses->name,
                path < probed->n_refusals ? wire_read_text(arena, probed->refusals[path]) : "");
        }
        for (next++; next < end && next->file->path == path; next++)
            if (differs_from_the_last(next))
                return error_set(error, ERROR_INPUT,
                                 "%s differs between workers %s and %s: give the files names of "
                                 "their own",
                                 next->name, witnesses[next[-1].witness].name,
                                 witnesses[next->witness].name);
    }
    return next == end ||
           error_set(error, ERROR_FAILED, "a worker listed files that were not asked for");
}

/* Neighbouring files can share a shard, so a worker gets this much of them at a time. */
static uint64_t bytes_in_a_run(struct sightings sightings, size_t witness_count)
{
    uint64_t total = 0;
    for (const struct sighting *next = sightings.begin; next < sightings.end; next++)
        if (next == sightings.begin || compare_files(next - 1, next) != 0)
            total += next->file->size;
    return MIN(SHARD_BYTES, total / witness_count);
}

struct listed_file *sightings_share_out(const Lloyd__AttachDataset *request,
                                        const struct witness *witnesses, size_t witness_count,
                                        size_t *count, struct arena *arena, struct error *error)
{
    const struct sightings sightings = gather(witnesses, witness_count, arena);
    if (!check(sightings, request, arena, error))
        return NULL;
    struct listed_file *files =
        arena_alloc(arena, (size_t)(sightings.end - sightings.begin), sizeof *files);
    uint64_t *bytes_given = arena_alloc(arena, witness_count, sizeof *bytes_given);
    const uint64_t run_bytes = bytes_in_a_run(sightings, witness_count);
    uint64_t in_run = 0;
    *count = 0;
    for (const struct sighting *next = sightings.begin; next < sightings.end;) {
        const struct sighting *idlest = next, *neighbour = NULL;
        for (; next < sightings.end && compare_files(idlest, next) == 0; next++) {
            if (bytes_given[next->witness] < bytes_given[idlest->witness])
                idlest = next;
            if (*count && next->witness == files[*count - 1].witness &&
                in_run + next->file->size <= run_bytes)
                neighbour = next;
        }
        const struct sighting *reader = neighbour ? neighbour : idlest;
        in_run = (neighbour ? in_run : 0) + reader->file->size;
        bytes_given[reader->witness] += reader->file->size;
        files[(*count)++] = (struct listed_file){reader->name, reader->witness};
    }
    return files;
}

/* From the files that each worker sees to the files of a dataset, and a worker to read each. */
#pragma once

#include "common/wire/wire.h"
#include "proto/api.pb-c.h"
#include "proto/steps.pb-c.h"

struct witness {
    const char *name;
    const Lloyd__Probed *probed;
};

struct listed_file {
    const char *name;
    size_t witness; /* that is to read it */
};

/* Whether all who see a file have the same fingerprint for it. */
bool sightings_agree(const struct witness *witnesses, size_t witness_count);

/* Returns the `*count` files in order, in the arena. Returns NULL if a path has none, or if two
 * workers' copies of one differ. */
struct listed_file *sightings_share_out(const Lloyd__AttachDataset *request,
                                        const struct witness *witnesses, size_t witness_count,
                                        size_t *count, struct arena *arena, struct error *error);

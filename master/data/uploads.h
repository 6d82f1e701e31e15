/* Filling a dataset with rows that a client streams. */
#pragma once

#include "master/data/datasets.h"

bool upload_create(struct master *master, struct caller caller, const Lloyd__CreateDataset *request,
                   struct error *error);

/* Tells the client to go ahead. */
void upload_start(struct master *master, struct dataset *dataset);

bool upload_append(struct master *master, struct caller caller, const Lloyd__AppendRows *request,
                   struct buffer *rows, struct error *error);

/* One of a shard's transfers is over. */
void upload_on_replica(struct master *master, struct dataset *dataset,
                       const struct dataset_shard *shard, struct caller caller);

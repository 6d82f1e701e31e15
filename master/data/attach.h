/* Filling a dataset from files that the workers can read.
 *
 * Every worker lists the files that it sees. The dataset is all of them, in the order of the paths
 * and then in natural order. Each file is given to one worker that sees it. The workers first count
 * what their files hold, and then import them under the sum of all counts, so the dataset is the
 * one that the CLI would have read. Replicas and balance come afterwards, as they do when a worker
 * joins. */
#pragma once

#include "master/data/datasets.h"

bool attach_create(struct master *master, struct caller caller, const Lloyd__AttachDataset *request,
                   struct error *error);
void attach_start(struct master *master, struct dataset *dataset);
void attach_on_probed(struct master *master, struct node *node, const Lloyd__Probed *reply);
void attach_on_counted(struct master *master, struct node *node, const Lloyd__Counted *reply);
void attach_on_imported(struct master *master, struct node *node, const Lloyd__Imported *reply);

/* A worker says that it is busy importing. */
void attach_on_busy(struct master *master, const struct node *node, uint64_t id);
void attach_on_node_lost(struct master *master, const struct node *node);
void attach_tick(struct master *master, struct dataset *dataset);

/* Accepts NULL. */
void attach_free(struct attach *attach);

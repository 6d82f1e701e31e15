/* The memory that a run takes on each of its workers. A daemon has memory of its own. Embedded
 * workers have equal shares of one process's, and the master's tables come out of those. */
#pragma once

#include "master/data/datasets.h"
#include "proto/records.pb-c.h"

/* One worker's bytes for one run. */
struct allowance {
    uint64_t needed, for_speed;
    /* Only an embedded worker has these: */
    uint64_t doubt;      /* what it may need besides, at worst */
    uint64_t shortfall;  /* by how much that would exceed the master's thrift */
    uint64_t for_master; /* what it leaves to the master, for speed */
};

struct budget {
    /* Refuses a job that the known workers could not fit however it were shared out. */
    bool (*could_fit)(const struct master *master, const struct dataset *dataset,
                      const Lloyd__JobRecord *job, struct error *error);

    /* For the node's load, as one of so many parts. It asks for all that would help its speed. */
    struct allowance (*estimate)(const struct dataset *dataset, const Lloyd__JobRecord *job,
                                 const struct node *node, size_t parts);

    /* Says that the node will never have so much, and returns false. */
    bool (*refuse)(const struct master *master, const struct node *node, uint64_t needed,
                   struct error *error);

    /* Settles the allowance by what the node has left, and sets it aside there. */
    void (*reserve)(const struct master *master, struct node *node, struct allowance *allowance);
};

const struct budget *budget_of(const struct master *master);

void budget_give_back(struct node *node, const struct allowance *allowance);

/* The memory that a fit cannot do without, from its shape alone. These are upper estimates of what
 * the engine and the steps allocate, and tests/process/test_memory.py holds them to that. */
#pragma once

#include "master/data/datasets.h"
#include "proto/records.pb-c.h"

/* One worker's part in a fit. */
struct load {
    uint64_t rows;
    unsigned threads;
    size_t parts;     /* in all */
    bool with_master; /* which runs in the same memory, and whose needs the parts then share */
    bool at_worst;    /* else sparse centres are taken to be as full as most data makes them */
};

uint64_t needs_of_worker(const struct dataset *dataset, const Lloyd__JobRecord *job,
                         struct load load);

/* The most that it could use besides, for speed. */
uint64_t wants_of_worker(const struct dataset *dataset, const Lloyd__JobRecord *job, uint64_t rows);

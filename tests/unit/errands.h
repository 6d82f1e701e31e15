/* What the master's suites do at its desk: fill the store, and speak for clients and workers. */
#pragma once

#include <check.h>

#include "tests/sim/desk.h"

#define REQUEST(name) LLOYD__CLIENT_REQUEST__KIND_##name
#define REPLY(name) LLOYD__CLIENT_REPLY__KIND_##name
#define RECORD(name) LLOYD__RECORD_KIND__RECORD_##name
#define STATE(name) LLOYD__JOB_INFO__STATE__##name
#define NEW(type) wire_new(&desk->arena, &lloyd__##type##__descriptor)

#define CLIENT 1
#define DATASET 1
#define ROWS 10
#define CHECKSUM 99

extern struct desk *desk;

/* Each of these tests gets a new `desk`. */
void give_desks(TCase *tests);

/* --- What is in the store beforehand --- */

Lloyd__Shape *shape_of(size_t rows, size_t columns);

/* The dataset's rows, in so many equal shards. */
Lloyd__Shard **shards_of(uint64_t dataset, size_t rows, size_t count);

void put_dataset(uint64_t id, size_t rows, size_t columns, size_t shards);
Lloyd__Fit *fit_of(uint64_t dataset);

/* Their tokens are their ids, and the lower ones finished earlier. */
void put_jobs(uint64_t count, Lloyd__JobInfo__State state);

void put_workers(uint64_t count);

/* --- Speaking for clients and workers --- */

const Lloyd__ClientReply *ask(Lloyd__ClientRequest__KindCase kind, const void *head);
const Lloyd__ClientReply *ask_of_job(Lloyd__ClientRequest__KindCase kind, uint64_t job);
const Lloyd__ClientReply *ask_by_name(Lloyd__ClientRequest__KindCase kind, uint64_t id);
const Lloyd__ClientReply *submit(Lloyd__Fit *fit, uint64_t token);
const Lloyd__ClientReply *create(const char *name, size_t rows, size_t columns);
const Lloyd__ClientReply *append(uint64_t dataset, uint64_t first, uint64_t rows, size_t bytes);

/* With so many shards of the dataset. */
void join(uint64_t worker, size_t shards);

void assert_failure(const Lloyd__Failure *failure, const char *words);
void assert_refused(const Lloyd__ClientReply *answer, const char *words);
const Lloyd__ClientReply *granted(const Lloyd__ClientReply *answer);
const Lloyd__JobInfo *show_job(uint64_t job);
const Lloyd__JobList *jobs(void);
const Lloyd__Status *status(void);

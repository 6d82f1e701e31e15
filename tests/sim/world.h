/* Hosts, a network and a clock. Each host runs a core, and has a disk that outlasts its crashes.
 * Everything that happens follows from the plan's dice. */
#pragma once

#include "master/master.h"
#include "tests/sim/cluster.h"
#include "worker/worker.h"

#define MOST_WORKERS 8

/* The hosts after the workers. */
enum {
    MASTER = MOST_WORKERS,
    USER,
    HOSTS
};

struct host {
    struct core *core;   /* NULL while it is down */
    uint64_t connection; /* to the master; a new one for each start of either */
    double deadline, frozen_until, down_until;
    struct vault *vault;
};

struct delivery {
    double due;
    size_t host;
    uint64_t connection; /* that a message is on */
    struct event event;
};

struct world {
    struct cluster_plan plan;
    double now;
    struct host hosts[HOSTS];
    struct store *store;
    struct delivery *pending;
    size_t count, capacity;
    uint64_t connections;
    unsigned disasters_left;
    bool calm; /* the user is in an upload, which is not safe to repeat */
    struct mishaps mishaps;
};

/* The master is open but has seen no event, and the workers start with the first step. */
void world_init(struct world *world, struct cluster_plan plan, struct core *user);
void world_free(struct world *world);

/* Lets the next thing happen. */
void world_step(struct world *world);

/* Gives a host a new connection to the master. What is on the old one is lost. */
void world_redial(struct world *world, size_t host);

/* As if the host's core had. Shares the message's buffers. */
void world_send(struct world *world, size_t from, struct message message);

/* Kills a daemon, and starts it again at once. */
void world_restart(struct world *world, size_t host);

size_t world_shards_on_disk(const struct world *world);

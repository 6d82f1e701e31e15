#include "tests/sim/world.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"

#define CLUSTER_ID 77
#define MOST_DISASTERS 8
/* One in so many: */
#define LOSS_ODDS 40
#define REPEAT_ODDS 12
#define LATENESS_ODDS 40
#define DISASTER_ODDS 25

static bool happens(struct world *world, uint64_t odds)
{
    return world->plan.faults && roll(&world->plan.dice, odds) == 0;
}

static double up_to(struct world *world, double seconds)
{
    return world->plan.faults ? seconds * roll_unit(&world->plan.dice) : 0;
}

static void post(struct world *world, struct delivery delivery)
{
    buffer_retain(delivery.event.message.head);
    buffer_retain(delivery.event.message.body);
    world->pending =
        alloc_reserve(world->pending, &world->capacity, world->count + 1, sizeof delivery);
    world->pending[world->count++] = delivery;
}

static struct delivery take(struct world *world, size_t place)
{
    const struct delivery delivery = world->pending[place];
    memmove(world->pending + place, world->pending + place + 1,
            (--world->count - place) * sizeof delivery);
    return delivery;
}

/* --- The network --- */

void world_redial(struct world *world, size_t host)
{
    world->hosts[host].connection = ++world->connections;
}

/* The host at the far end from the master, or HOSTS if the connection has closed. */
static size_t host_on(const struct world *world, uint64_t connection)
{
    size_t host = 0;
    while (host < HOSTS && world->hosts[host].connection != connection)
        host++;
    return host;
}

static void count_rebuild(struct world *world, const struct message *message)
{
    struct arena arena = {0};
    const Lloyd__WorkerMessage *head =
        wire_unpack(&arena, &lloyd__worker_message__descriptor, message->head, &(struct error){0});
    world->mishaps.rebuilds += head->kind_case == LLOYD__WORKER_MESSAGE__KIND_STEP_REPLY &&
                               head->step_reply->outcome == LLOYD__STEP_REPLY__OUTCOME__NEEDS_STATE;
    arena_free(&arena);
}

void world_send(struct world *world, size_t from, struct message message)
{
    const uint64_t connection = from == MASTER ? message.peer.id : world->hosts[from].connection;
    const size_t to = from == MASTER ? host_on(world, connection) : MASTER;
    if (to == HOSTS || !world->hosts[to].core) {
        /* A closed connection is not always noticed. */
        if (!happens(world, 3))
            post(world,
                 (struct delivery){world->now, from,
                                   .event = {EVENT_PEER_GONE, .message.peer = message.peer}});
        return;
    }
    if (from < MASTER && world->plan.faults)
        count_rebuild(world, &message);
    const unsigned port = from == USER ? MASTER_PORT_CLIENTS : MASTER_PORT_WORKERS;
    message.peer = from == MASTER ? (struct peer){0} : (struct peer){port, connection};
    const bool may_repeat = from != USER || !world->calm;
    int copies = happens(world, LOSS_ODDS) ? 0 : 1 + (may_repeat && happens(world, REPEAT_ODDS));
    while (copies--) {
        const double delay = up_to(world, happens(world, LATENESS_ODDS) ? 15 : 0.05);
        post(world, (struct delivery){
                        world->now + delay, to, connection, {EVENT_MESSAGE, .message = message}});
    }
}

/* --- Hosts --- */

static void start_host(struct world *world, size_t place)
{
    struct host *host = &world->hosts[place];
    const struct engine engine = world->plan.engine;
    const size_t memory = world->plan.memory ? world->plan.memory : memory_size();
    struct error error;
    if (place == MASTER) {
        const struct master_options options = {.store = world->store,
                                               .cluster = CLUSTER_ID,
                                               .memory = memory,
                                               .patience = MASTER_DEFAULT_PATIENCE,
                                               .engine = engine};
        struct master *master = master_open(&options, &error);
        assert(master);
        host->core = master_core(master);
    } else {
        const struct worker_options options = {
            "simulated", 1 + place, memory, engine, host->vault, .files = world->plan.files};
        host->core = worker_core(worker_open(&options, &error));
    }
    host->deadline = world->now;
    for (size_t other = 0; other < HOSTS; other++)
        if (other != MASTER && (other == place || place == MASTER))
            world_redial(world, other);
}

/* A task that was under way may or may not have done its work on the disk. */
static void crash_host(struct world *world, size_t place)
{
    struct host *host = &world->hosts[place];
    for (size_t i = 0; i < world->count;) {
        if (world->pending[i].host != place) {
            i++;
            continue;
        }
        struct delivery delivery = take(world, i);
        if (delivery.event.task && happens(world, 2))
            delivery.event.task->run(delivery.event.task);
        message_release(&delivery.event.message);
    }
    if (place == MASTER)
        master_free((struct master *)host->core);
    else
        worker_free((struct worker *)host->core);
    host->core = NULL;
    host->down_until = world->now + up_to(world, happens(world, 2) ? 1 : 40);
}

void world_restart(struct world *world, size_t host)
{
    crash_host(world, host);
    start_host(world, host);
}

static size_t list_shards(struct vault *vault, struct shard_label **labels)
{
    size_t count = 0;
    *labels = NULL;
    vault->survey(vault, &(struct identity){0}, labels, &count, &(struct error){0});
    return count;
}

/* Only ever one, and one that another worker has too. */
static void lose_a_shard(struct world *world, size_t place)
{
    struct vault *vault = world->hosts[place].vault;
    struct shard_label *labels = NULL;
    const size_t count = list_shards(vault, &labels);
    const size_t chosen = roll(&world->plan.dice, MAX(count, 1));
    for (size_t w = 0; count && w < world->plan.workers && !world->mishaps.shards_lost; w++) {
        struct vault *other = world->hosts[w].vault;
        struct open_shard copy = {0};
        if (w != place &&
            other->open(other, &labels[chosen], &copy, &(struct error){0}) == SHARD_OPENED) {
            vault->remove(vault, &labels[chosen]);
            world->mishaps.shards_lost++;
        }
        buffer_release(copy.memory);
    }
    free(labels);
}

static void strike(struct world *world)
{
    dice_t *dice = &world->plan.dice;
    const size_t place = roll(dice, 3) ? roll(dice, world->plan.workers) : MASTER;
    if (!world->hosts[place].core)
        return;
    world->disasters_left--;
    const uint64_t kind = roll(dice, 6);
    if (kind == 0) {
        world->hosts[place].frozen_until = world->now + up_to(world, 30);
        world->mishaps.freezes++;
    } else if (kind == 1 && place != MASTER) {
        world_redial(world, place);
    } else if (kind == 2 && place != MASTER && !world->calm) {
        lose_a_shard(world, place);
    } else {
        crash_host(world, place);
        ++*(place == MASTER ? &world->mishaps.master_crashes : &world->mishaps.worker_crashes);
    }
}

static bool count_checkpoint(void *count, const struct record *record, struct error *error)
{
    (void)record;
    (void)error;
    return ++*(size_t *)count;
}

static void deliver(struct world *world, size_t place, struct event event)
{
    struct host *host = &world->hosts[place];
    struct outbox outbox = {.deadline = host->deadline};
    if (event.task)
        event.task->run(event.task);
    event.now = world->now;
    event.date = (int64_t)world->now;
    host->core->handle(host->core, &event, &outbox);
    host->deadline = outbox.deadline;
    for (size_t a = 0; a < outbox.count; a++) {
        const struct action *action = &outbox.actions[a];
        if (action->kind == ACTION_SEND)
            world_send(world, place, action->message);
        if (action->kind == ACTION_RUN)
            post(world, (struct delivery){world->now + up_to(world, happens(world, 6) ? 4 : 0.1),
                                          place, .event = {EVENT_TASK_DONE, .task = action->task}});
    }
    outbox_clear(&outbox);
}

static double due_time(const struct world *world, const struct delivery *delivery)
{
    return MAX(delivery->due, world->hosts[delivery->host].frozen_until);
}

static double wake_time(const struct host *host)
{
    return host->core ? MAX(host->deadline, host->frozen_until) : host->down_until;
}

void world_step(struct world *world)
{
    size_t host = 0, next = 0;
    for (size_t h = 1; h < HOSTS; h++)
        host = wake_time(&world->hosts[h]) < wake_time(&world->hosts[host]) ? h : host;
    for (size_t i = 1; i < world->count; i++)
        next =
            due_time(world, &world->pending[i]) < due_time(world, &world->pending[next]) ? i : next;

    /* As in libuv, timers go before the messages that came during a stall. */
    if (world->count == 0 ||
        wake_time(&world->hosts[host]) <= due_time(world, &world->pending[next])) {
        world->now = MAX(wake_time(&world->hosts[host]), world->now);
        if (world->hosts[host].core) {
            deliver(world, host, (struct event){.kind = EVENT_DEADLINE});
            return;
        }
        if (host == MASTER)
            world->store->scan(world->store, LLOYD__RECORD_KIND__RECORD_CHECKPOINT,
                               count_checkpoint, &world->mishaps.checkpoints_read,
                               &(struct error){0});
        start_host(world, host);
        return;
    }
    world->now = MAX(due_time(world, &world->pending[next]), world->now);
    struct delivery delivery = take(world, next);
    if (!delivery.connection || host_on(world, delivery.connection) != HOSTS)
        deliver(world, delivery.host, delivery.event);
    message_release(&delivery.event.message);
    if (delivery.event.task && world->disasters_left && happens(world, DISASTER_ODDS))
        strike(world);
}

void world_init(struct world *world, struct cluster_plan plan, struct core *user)
{
    assert(plan.workers <= MOST_WORKERS);
    *world =
        (struct world){.plan = plan, .store = store_in_memory(), .disasters_left = MOST_DISASTERS};
    world->store->instant = !plan.faults;
    for (size_t w = 0; w < MOST_WORKERS; w++) {
        world->hosts[w].vault = vault_in_memory();
        world->hosts[w].vault->instant = !plan.faults;
        /* Some join late, and take their share. */
        world->hosts[w].down_until =
            w >= plan.workers ? INFINITY : up_to(world, happens(world, 4) ? 20 : 0.2);
    }
    world->hosts[USER].core = user;
    start_host(world, MASTER);
}

void world_free(struct world *world)
{
    world->plan.faults = false;
    for (size_t host = 0; host <= MASTER; host++)
        crash_host(world, host);
    for (size_t i = 0; i < world->count; i++)
        message_release(&world->pending[i].event.message);
    for (size_t w = 0; w < MOST_WORKERS; w++)
        world->hosts[w].vault->close(world->hosts[w].vault);
    world->store->close(world->store);
    free(world->pending);
}

size_t world_shards_on_disk(const struct world *world)
{
    size_t count = 0;
    for (size_t w = 0; w < world->plan.workers; w++) {
        struct shard_label *labels = NULL;
        count += list_shards(world->hosts[w].vault, &labels);
        free(labels);
    }
    return count;
}

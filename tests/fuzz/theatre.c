#include "tests/fuzz/theatre.h"

#include <assert.h>
#include <math.h>

#include "common/base/numbers.h"
#include "tests/fuzz/mutator.h"

#define WORKERS 2
#define MEMORY (16 * MIB)
#define MOST_STEPS 1500
#define MOST_SECONDS 70

static void hear_as_client(struct core *core, const struct event *event, struct outbox *outbox)
{
    (void)core;
    struct arena arena = {0};
    assert(event->kind != EVENT_MESSAGE || wire_unpack(&arena, &lloyd__client_reply__descriptor,
                                                       event->message.head, &(struct error){0}));
    arena_free(&arena);
    outbox->deadline = INFINITY;
}

static void step(struct theatre *theatre, unsigned count)
{
    for (; count && theatre->steps_left && theatre->world.count; count--, theatre->steps_left--)
        world_step(&theatre->world);
}

static void pass_time(struct theatre *theatre, double seconds)
{
    for (const double end = theatre->world.now + seconds;
         theatre->steps_left && theatre->world.now < end; theatre->steps_left--)
        world_step(&theatre->world);
}

static bool refuse_commit(struct store *store, const struct record *records, size_t count,
                          struct error *error)
{
    (void)store, (void)records, (void)count;
    return error_set(error, ERROR_FAILED, "the disk is full");
}

static void restart(struct theatre *theatre, size_t host)
{
    *theatre->world.store = theatre->disk;
    world_restart(&theatre->world, host);
}

static struct message message_of(const void *head, const Lloyd__Move *move)
{
    const void *body = move->rows     ? (const void *)move->rows
                       : move->output ? (const void *)move->output
                                      : move->input;
    return (struct message){.head = head ? wire_pack(head) : buffer_new(0),
                            .body = body ? wire_pack(body) : NULL};
}

struct message *theatre_next_message(struct theatre *theatre, enum victim to)
{
    for (size_t i = 0; i < theatre->world.count; i++) {
        struct delivery *delivery = &theatre->world.pending[i];
        struct message *message = &delivery->event.message;
        if (delivery->event.kind == EVENT_MESSAGE &&
            (to == VICTIM_MASTER ? message->peer.port == MASTER_PORT_WORKERS
                                 : delivery->host < WORKERS))
            return message;
    }
    return NULL;
}

static void forge(struct theatre *theatre, const Lloyd__Move *move)
{
    const bool to_master = theatre->victim == VICTIM_MASTER;
    const size_t worker = move->host % WORKERS;
    struct message forgery = message_of(to_master ? (void *)move->report : move->order, move);
    struct message *next =
        move->kind == MOVE(REPLACE) ? theatre_next_message(theatre, theatre->victim) : NULL;
    if (next) {
        forgery.peer = next->peer;
        message_release(next);
        *next = forgery;
        return;
    }
    forgery.peer.id = to_master ? 0 : theatre->world.hosts[worker].connection;
    forgery.peer.port = to_master ? 0 : MASTER_PORT_WORKERS;
    world_send(&theatre->world, to_master ? worker : MASTER, forgery);
    message_release(&forgery);
}

void theatre_perform(struct theatre *theatre, const Lloyd__Move *move)
{
    static const size_t hosts[] = {0, 1, MASTER, USER};
    struct world *world = &theatre->world;
    const size_t host = hosts[move->host % COUNT_OF(hosts)];
    switch (move->kind) {
    case MOVE(ASK): {
        struct message request = message_of(move->request, move);
        world_send(world, USER, request);
        message_release(&request);
        break;
    }
    case MOVE(STEP):
        step(theatre, move->count);
        break;
    case MOVE(WAIT):
        pass_time(theatre, move->count % MOST_SECONDS);
        break;
    case MOVE(REDIAL):
        if (host != MASTER)
            world_redial(world, host);
        break;
    case MOVE(FREEZE):
        world->hosts[host].frozen_until = world->now + move->count % MOST_SECONDS;
        break;
    case MOVE(CRASH):
        restart(theatre, host == USER ? MASTER : host);
        break;
    case MOVE(FILL_DISK):
        world->store->commit = move->count ? refuse_commit : theatre->disk.commit;
        break;
    default:
        forge(theatre, move);
    }
}

void theatre_open(struct theatre *theatre, enum victim victim)
{
    static const struct files *files;
    if (!files)
        files = files_under((const char *[]){ATTACHED_FOLDER}, 1, NULL, &(struct error){0});
    const struct cluster_plan plan = {
        .workers = WORKERS, .engine.kernel = kernel_supported(0), .memory = MEMORY, .files = files};
    *theatre = (struct theatre){{hear_as_client}, .victim = victim, .steps_left = MOST_STEPS};
    world_init(&theatre->world, plan, &theatre->client);
    theatre->world.store->instant = false; /* so that there are checkpoints */
    theatre->disk = *theatre->world.store;
    pass_time(theatre, 0.01);
    step(theatre, MOST_STEPS);
}

void theatre_close(struct theatre *theatre)
{
    step(theatre, MOST_STEPS);
    pass_time(theatre, 1);
    restart(theatre, MASTER);
    world_free(&theatre->world);
}

void theatre_stage(const uint8_t *bytes, size_t size, enum victim victim)
{
    struct arena arena = {0};
    const Lloyd__Play *play = mutator_unpack(&arena, &lloyd__play__descriptor, bytes, size);
    struct theatre theatre;
    theatre_open(&theatre, victim);
    for (size_t m = 0; m < play->n_moves; m++)
        theatre_perform(&theatre, play->moves[m]);
    theatre_close(&theatre);
    arena_free(&arena);
}

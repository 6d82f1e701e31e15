#include "client/lib/connection.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zmq.h>

#include "client/embedded/switchboard.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/numbers.h"
#include "common/net/channel.h"

#define REPLY(name) LLOYD__CLIENT_REPLY__KIND_##name

#define WAIT_MILLISECONDS 100
#define SECONDS_OF_SILENCE 3
#define SECONDS_FOR_A_RESTART 60
#define SECONDS_AFTER_A_SIGNAL 2

static const struct rule {
    Lloyd__ClientReply__KindCase answer;
    bool once; /* a second one would fail if the first had been carried out */
    bool outlasts_signal;
} rules[] = {
    [REQUEST(STATUS)] = {.answer = REPLY(STATUS)},
    [REQUEST(CREATE_DATASET)] = {.answer = REPLY(DATASET_CREATED)},
    [REQUEST(APPEND_ROWS)] = {.answer = REPLY(ROWS_STORED)},
    [REQUEST(ATTACH_DATASET)] = {.answer = REPLY(DATASET)},
    [REQUEST(LIST_DATASETS)] = {.answer = REPLY(DATASETS)},
    [REQUEST(SHOW_DATASET)] = {.answer = REPLY(DATASET)},
    [REQUEST(REMOVE_DATASET)] = {REPLY(DONE), .once = true},
    [REQUEST(SUBMIT)] = {REPLY(JOB), .outlasts_signal = true},
    [REQUEST(WAIT)] = {.answer = REPLY(FIT_DONE)},
    [REQUEST(READ_LABELS)] = {.answer = REPLY(LABELS)},
    [REQUEST(LIST_JOBS)] = {.answer = REPLY(JOBS)},
    [REQUEST(SHOW_JOB)] = {.answer = REPLY(JOB)},
    [REQUEST(STOP_JOB)] = {.answer = REPLY(JOB)},
    [REQUEST(CANCEL_JOB)] = {REPLY(JOB), .outlasts_signal = true},
    [REQUEST(REMOVE_JOB)] = {REPLY(DONE), .once = true},
    [REQUEST(DRAIN_WORKER)] = {.answer = REPLY(DONE)},
    [REQUEST(FORGET_WORKER)] = {REPLY(DONE), .once = true},
};

struct client {
    struct client_options options;
    void *zmq_context;
    struct channel *channel; /* NULL if there is a switchboard */
    uint64_t id;             /* of the current request */
    bool connected, ever_answered, loss_reported;
    double interrupted_at;
};

/* --- Sending --- */

void client_next_id(struct client *client)
{
    client->id++;
}

bool client_send(struct client *client, struct request request, struct error *error)
{
    struct draft draft;
    ProtobufCMessage *head = draft_begin(&draft, &lloyd__client_request__descriptor, request.kind);
    if (request.head)
        memcpy(head, request.head, head->descriptor->sizeof_message);
    ((Lloyd__ClientRequest *)draft.message)->id = client->id;
    const Lloyd__Table *table = request.body ? wire_table(&draft.arena, request.body) : NULL;
    struct message message = {.body = table ? wire_pack_if_fits(table, error) : NULL};
    const bool fits = !table || message.body;
    message.head = draft_finish(&draft);
    if (fits && client->channel)
        channel_send(client->channel, &message); /* if it fails, receiving will say why */
    else if (fits)
        switchboard_send(client->options.switchboard, &message);
    message_release(&message);
    return fits;
}

void client_tell(struct client *client, struct request request)
{
    client_next_id(client);
    if (client->connected)
        client_send(client, request, &(struct error){0});
}

/* --- Receiving --- */

static bool is_interrupted(struct client *client, const struct rule *rule)
{
    if (!client->options.interrupted || !*client->options.interrupted)
        return false;
    if (client->interrupted_at == 0)
        client->interrupted_at = clock_seconds();
    return !rule->outlasts_signal ||
           clock_seconds() > client->interrupted_at + SECONDS_AFTER_A_SIGNAL;
}

static void report_loss(struct client *client, const char *why)
{
    const struct client_listener *listener = &client->options.listener;
    if (!client->loss_reported && listener->on_loss)
        listener->on_loss(listener->context, why);
    client->loss_reported = true;
}

/* Returns the seconds that it waited. Time spent suspended is not the master's silence. */
static double wait_a_moment(struct client *client)
{
    const double began = clock_seconds();
    channel_wait(client->channel, WAIT_MILLISECONDS);
    const double seconds = clock_seconds() - began;
    return MIN(seconds, WAIT_MILLISECONDS / 1000.0);
}

static enum channel_result listen_once(struct client *client, struct message *message,
                                       struct error *error)
{
    if (client->channel)
        return channel_receive(client->channel, message, error);
    return switchboard_receive(client->options.switchboard, message) ? CHANNEL_MESSAGE
                                                                     : CHANNEL_BUSY;
}

static enum outcome receive_message(struct client *client, const struct rule *rule,
                                    struct message *message, struct error *error)
{
    for (double silence = 0; !is_interrupted(client, rule);) {
        switch (listen_once(client, message, error)) {
        case CHANNEL_MESSAGE:
            client->connected = client->ever_answered = true;
            client->loss_reported = false;
            return OUTCOME_ANSWERED;
        case CHANNEL_LOST:
            client->connected = false;
            return OUTCOME_LOST;
        case CHANNEL_REFUSED:
            client->connected = false;
            return OUTCOME_FAILED;
        case CHANNEL_BUSY:
            silence = 0;
            break;
        case CHANNEL_EMPTY:
            /* The channel bears silence for longer, in case the master has only stalled. */
            if (silence >= SECONDS_OF_SILENCE) {
                error_set(error, ERROR_UNREACHABLE, "no master answers at %s",
                          client->options.endpoint);
                if (!client->ever_answered)
                    return OUTCOME_FAILED;
                if (!rule->once)
                    report_loss(client, error->message);
            }
            silence += wait_a_moment(client);
        }
    }
    error_set(error, ERROR_FAILED, "interrupted");
    return OUTCOME_FAILED;
}

static bool is_expected(const struct client *client, const struct rule *rule,
                        const Lloyd__ClientReply *head, struct error *error)
{
    if (head->kind_case == REPLY(FAILURE))
        return wire_read_failure(head->failure, error);
    return head->kind_case == rule->answer ||
           error_set(error, ERROR_FAILED, "the master at %s gave the wrong kind of answer",
                     client->options.endpoint);
}

static enum outcome receive_answer(struct client *client, const struct rule *rule,
                                   struct reply *reply, struct error *error)
{
    const struct client_listener *listener = &client->options.listener;
    for (;;) {
        reply_free(reply);
        struct message message;
        const enum outcome outcome = receive_message(client, rule, &message, error);
        if (outcome != OUTCOME_ANSWERED)
            return outcome;
        reply->body = buffer_retain(message.body);
        const Lloyd__ClientReply *head = reply->head =
            wire_unpack(&reply->arena, &lloyd__client_reply__descriptor, message.head, error);
        message_release(&message);
        if (!head)
            return OUTCOME_FAILED;
        if (head->kind_case == REPLY(PROGRESS)) {
            /* Whatever its id: some under the submit's may arrive during the wait. */
            if (listener->on_progress)
                listener->on_progress(listener->context, head->progress);
        } else if (head->id == client->id || (!head->id && head->kind_case == REPLY(FAILURE))) {
            /* A failure has no id if the request could not be read. */
            return is_expected(client, rule, head, error) ? OUTCOME_ANSWERED : OUTCOME_FAILED;
        }
    }
}

static enum outcome greet(struct client *client, bool outlasts_signal, struct error *error)
{
    const struct rule rule = {REPLY(DONE), .outlasts_signal = outlasts_signal};
    struct reply reply = {0};
    client_next_id(client);
    client_send(client, (struct request){.kind = REQUEST(GREET)}, error);
    const enum outcome outcome = receive_answer(client, &rule, &reply, error);
    reply_free(&reply);
    return outcome;
}

/* The channel paces the attempts: each takes a few seconds to fail. */
static bool reconnect(struct client *client, const struct rule *rule, struct error *error)
{
    report_loss(client, error->message);
    const double deadline = clock_seconds() + SECONDS_FOR_A_RESTART;
    enum outcome outcome = OUTCOME_LOST;
    while (outcome == OUTCOME_LOST && clock_seconds() < deadline)
        outcome = greet(client, rule->outlasts_signal, error);
    return outcome == OUTCOME_ANSWERED;
}

enum outcome client_receive(struct client *client, Lloyd__ClientRequest__KindCase asked,
                            struct reply *reply, struct error *error)
{
    const struct rule *rule = &rules[asked];
    const enum outcome outcome = receive_answer(client, rule, reply, error);
    if (outcome != OUTCOME_LOST)
        return outcome;
    if (rule->once)
        error_prefix(error, "it is not known whether that was done");
    return !rule->once && reconnect(client, rule, error) ? OUTCOME_LOST : OUTCOME_FAILED;
}

void reply_free(struct reply *reply)
{
    arena_free(&reply->arena);
    buffer_release(reply->body);
    *reply = (struct reply){0};
}

/* --- Both --- */

bool client_ask(struct client *client, struct request request, struct reply *reply,
                struct error *error)
{
    enum outcome outcome = OUTCOME_LOST;
    while (outcome == OUTCOME_LOST) {
        client_next_id(client);
        if (!client_send(client, request, error))
            return false;
        outcome = client_receive(client, request.kind, reply, error);
    }
    return outcome == OUTCOME_ANSWERED;
}

void *client_query(struct client *client, struct request request, struct arena *arena,
                   struct error *error)
{
    struct reply reply = {0};
    /* Every member of the oneof is a message, so any of them names the one that is set. */
    void *answer =
        client_ask(client, request, &reply, error) ? wire_copy(arena, reply.head->done) : NULL;
    reply_free(&reply);
    return answer;
}

/* --- Opening and closing --- */

struct client *client_open(const struct client_options *options, struct error *error)
{
    struct client *client = alloc_zeroed(1, sizeof *client);
    client->options = *options;
    if (options->switchboard)
        return client;
    client->zmq_context = zmq_ctx_new();
    const struct channel_options dialling = {.endpoint = options->endpoint,
                                             .role = CHANNEL_CLIENT,
                                             .key = options->key,
                                             .master_key = options->master_key};
    client->channel = channel_open(client->zmq_context, &dialling, error);
    if (client->channel && greet(client, false, error) == OUTCOME_ANSWERED)
        return client;
    client_close(client);
    return NULL;
}

void client_close(struct client *client)
{
    if (!client)
        return;
    client_tell(client, (struct request){.kind = REQUEST(GOODBYE)});
    channel_close(client->channel);
    if (client->zmq_context)
        TEMP_FAILURE_RETRY(zmq_ctx_term(client->zmq_context));
    free(client);
}

const struct client_listener *client_listener(const struct client *client)
{
    return &client->options.listener;
}

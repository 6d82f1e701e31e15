#include "client/lib/connection.h"

#include <stdlib.h>
#include <unistd.h>
#include <zmq.h>

#include "common/base/alloc.h"
#include "common/net/channel.h"

/* Silence is counted in waits and not in seconds, so that being suspended does not count. */
#define WAIT_MILLISECONDS 100
#define WAITS_FOR_GREETING 30
#define WAITS_FOR_HEARTBEAT 100

struct client {
    void *own_context;
    struct channel *channel;
    char *endpoint;
    const volatile sig_atomic_t *interrupted;
    bool greeted;
};

void *client_draft(struct draft *draft, Lloyd__ClientRequest__KindCase kind)
{
    return draft_begin(draft, &lloyd__client_request__descriptor, kind);
}

bool client_send(struct client *client, struct draft *draft, const struct table *body,
                 struct error *error)
{
    const Lloyd__Table *table = body ? wire_table(&draft->arena, body) : NULL;
    const bool fits = !table || wire_fits(table, error);
    struct message message = {.body = table && fits ? wire_pack(table) : NULL};
    message.head = draft_finish(draft);
    const bool sent = fits && (channel_send(client->channel, &message) ||
                               error_set(error, ERROR_UNREACHABLE,
                                         "cannot send to the master at %s", client->endpoint));
    message_release(&message);
    return sent;
}

static bool receive_message(struct client *client, struct message *message, struct error *error)
{
    const int patience = client->greeted ? WAITS_FOR_HEARTBEAT : WAITS_FOR_GREETING;
    for (int waits = 0; waits < patience;) {
        if (client->interrupted && *client->interrupted)
            return error_set(error, ERROR_FAILED, "interrupted");
        switch (channel_receive(client->channel, message)) {
        case CHANNEL_MESSAGE:
            return true;
        case CHANNEL_WRONG_VERSION:
            return error_set(error, ERROR_UNREACHABLE,
                             "the master at %s speaks another version of the protocol",
                             client->endpoint);
        case CHANNEL_BUSY:
            waits = 0;
            break;
        case CHANNEL_EMPTY:
            channel_wait(client->channel, WAIT_MILLISECONDS);
            waits++;
            break;
        }
    }
    return error_set(error, ERROR_UNREACHABLE,
                     client->greeted ? "the master at %s stopped answering"
                                     : "no master answers at %s",
                     client->endpoint);
}

bool client_receive(struct client *client, Lloyd__ClientReply__KindCase expected,
                    struct reply *reply, struct error *error)
{
    Lloyd__ClientReply__KindCase kind = LLOYD__CLIENT_REPLY__KIND_HEARTBEAT;
    while (kind == LLOYD__CLIENT_REPLY__KIND_HEARTBEAT) {
        reply_free(reply);
        struct message message = {0};
        if (!receive_message(client, &message, error))
            return false;
        reply->body = buffer_retain(message.body);
        reply->head =
            wire_unpack(&reply->arena, &lloyd__client_reply__descriptor, message.head, error);
        message_release(&message);
        kind = reply->head ? reply->head->kind_case : LLOYD__CLIENT_REPLY__KIND__NOT_SET;
    }
    if (kind == LLOYD__CLIENT_REPLY__KIND_FAILURE)
        return wire_read_failure(reply->head->failure, error);
    return kind == expected ||
           (kind == LLOYD__CLIENT_REPLY__KIND_PROGRESS &&
            expected == LLOYD__CLIENT_REPLY__KIND_FIT_DONE) ||
           error_set(error, ERROR_UNREACHABLE,
                     "%s does not answer as a master's client socket does", client->endpoint);
}

Lloyd__DataCollection *reply_collection(struct reply *reply, struct error *error)
{
    return wire_unpack(&reply->arena, &lloyd__data_collection__descriptor, reply->body, error);
}

void reply_free(struct reply *reply)
{
    arena_free(&reply->arena);
    buffer_release(reply->body);
    *reply = (struct reply){0};
}

static bool greet(struct client *client, struct error *error)
{
    struct draft draft;
    struct reply reply = {0};
    client_draft(&draft, LLOYD__CLIENT_REQUEST__KIND_GREET);
    client->greeted = client_send(client, &draft, NULL, error) &&
                      client_receive(client, LLOYD__CLIENT_REPLY__KIND_GREETING, &reply, error);
    reply_free(&reply);
    return client->greeted;
}

struct client *client_open(void *zmq_context, const char *endpoint,
                           const volatile sig_atomic_t *interrupted, struct error *error)
{
    struct client *client = alloc_zeroed(1, sizeof *client);
    client->own_context = zmq_context ? NULL : zmq_ctx_new();
    client->endpoint = alloc_printf("%s", endpoint);
    client->interrupted = interrupted;
    client->channel = channel_open(zmq_context ? zmq_context : client->own_context, CHANNEL_DIAL,
                                   endpoint, error);
    if (client->channel && greet(client, error))
        return client;
    client_close(client);
    return NULL;
}

void client_close(struct client *client)
{
    if (!client)
        return;
    if (client->greeted) {
        struct draft draft;
        client_draft(&draft, LLOYD__CLIENT_REQUEST__KIND_GOODBYE);
        client_send(client, &draft, NULL, &(struct error){0});
    }
    channel_close(client->channel);
    if (client->own_context)
        TEMP_FAILURE_RETRY(zmq_ctx_term(client->own_context));
    free(client->endpoint);
    free(client);
}

#include "master/base/clients.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"

#define MOST_NAME_BYTES 64

struct client *client_find(const struct master *master, struct peer peer)
{
    TAILQ_FOREACH_SAFE (client, &master->clients)
        if (peer_equal(client->peer, peer))
            return client;
    return NULL;
}

struct client *client_greet(struct master *master, struct peer peer)
{
    struct client *client = client_find(master, peer);
    if (!client) {
        client = alloc_zeroed(1, sizeof *client);
        client->peer = peer;
        TAILQ_INSERT_TAIL(&master->clients, client, link);
    }
    return client;
}

void client_remove(struct master *master, struct client *client)
{
    TAILQ_REMOVE(&master->clients, client, link);
    outbox_forget(master->outbox, client->peer);
    master->due.datasets = true;
    free(client);
}

/* A heartbeat that cannot be sent is how a closed connection comes to light. */
void clients_tick(struct master *master)
{
    TAILQ_FOREACH_SAFE (client, &master->clients) {
        struct draft draft;
        reply_draft(&draft, LLOYD__CLIENT_REPLY__KIND_HEARTBEAT);
        reply_send(master, (struct caller){.peer = client->peer}, &draft, NULL);
    }
}

void *reply_draft(struct draft *draft, Lloyd__ClientReply__KindCase kind)
{
    return draft_begin(draft, &lloyd__client_reply__descriptor, kind);
}

void reply_send(struct master *master, struct caller caller, struct draft *draft,
                struct buffer *body)
{
    ((Lloyd__ClientReply *)draft->message)->id = caller.request;
    struct buffer *head = draft_finish(draft);
    if (is_nobody(caller))
        buffer_release(head);
    else
        outbox_send(master->outbox, caller.peer, head, body);
}

void reply_with(struct master *master, struct caller caller, Lloyd__ClientReply__KindCase kind,
                const void *message, struct buffer *body)
{
    struct draft draft;
    memcpy(reply_draft(&draft, kind), message,
           ((const ProtobufCMessage *)message)->descriptor->sizeof_message);
    reply_send(master, caller, &draft, body);
}

void reply_done(struct master *master, struct caller caller)
{
    struct draft draft;
    reply_draft(&draft, LLOYD__CLIENT_REPLY__KIND_DONE);
    reply_send(master, caller, &draft, NULL);
}

void reply_failure(struct master *master, struct caller caller, const struct error *error)
{
    struct arena arena = {0};
    reply_with(master, caller, LLOYD__CLIENT_REPLY__KIND_FAILURE, wire_failure(&arena, error),
               NULL);
    arena_free(&arena);
}

bool name_check(const char *name, struct error *error)
{
    const size_t length =
        strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-");
    return (length && length <= MOST_NAME_BYTES && !name[length]) ||
           error_set(error, ERROR_INPUT, "a name has up to %d letters, digits, '.', '_' and '-'",
                     MOST_NAME_BYTES);
}

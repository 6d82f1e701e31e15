/* A client's requests and the master's replies, for the rest of the library. */
#pragma once

#include "client/lib/client.h"
#include "common/wire/tables.h"
#include "proto/api.pb-c.h"

/* A zeroed one is empty. */
struct reply {
    struct arena arena;
    Lloyd__ClientReply *head;
    struct buffer *body;
};

/* Begins a head and returns the chosen kind, to be filled in before client_send(). */
void *client_draft(struct draft *draft, Lloyd__ClientRequest__KindCase kind);

/* Uses up the draft, whether it fails or not. `body` may be NULL. */
bool client_send(struct client *client, struct draft *draft, const struct table *body,
                 struct error *error);

/* Replaces `reply` with the next one, which must be of the expected kind, or progress. A failure
 * from the master becomes the error, and stays in the reply. */
bool client_receive(struct client *client, Lloyd__ClientReply__KindCase expected,
                    struct reply *reply, struct error *error);

/* The reply's body, in its arena. */
Lloyd__DataCollection *reply_collection(struct reply *reply, struct error *error);

void reply_free(struct reply *reply);

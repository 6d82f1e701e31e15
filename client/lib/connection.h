/* A client's requests and the master's replies, for the rest of the library. */
#pragma once

#include "client/lib/client.h"
#include "common/wire/tables.h"

#define REQUEST(name) LLOYD__CLIENT_REQUEST__KIND_##name

/* Borrows what it points to. */
struct request {
    Lloyd__ClientRequest__KindCase kind;
    const void *head; /* the oneof's member, or NULL for an Empty */
    const struct table *body;
};

/* A zeroed one is empty. */
struct reply {
    struct arena arena;
    Lloyd__ClientReply *head;
    struct buffer *body;
};

enum outcome {
    OUTCOME_ANSWERED,
    OUTCOME_FAILED,
    OUTCOME_LOST, /* with the connection; client_receive() has made a new one */
};

/* Sends a request, again if need be, and replaces `reply` with the answer. A failure from the
 * master becomes the error, and stays in the reply. */
bool client_ask(struct client *client, struct request request, struct reply *reply,
                struct error *error);

/* The same, for an answer with no body. Returns the oneof's member, in `arena`. */
void *client_query(struct client *client, struct request request, struct arena *arena,
                   struct error *error);

/* For a request whose answer does not matter, nor whether it arrives. */
void client_tell(struct client *client, struct request request);

/* For several requests at a time. They share an id until client_next_id(), after which answers
 * to them are dropped. */
void client_next_id(struct client *client);
bool client_send(struct client *client, struct request request, struct error *error);
enum outcome client_receive(struct client *client, Lloyd__ClientRequest__KindCase asked,
                            struct reply *reply, struct error *error);

const struct client_listener *client_listener(const struct client *client);

void reply_free(struct reply *reply);

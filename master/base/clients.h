/* The clients that are connected, and answering them. */
#pragma once

#include "master/base/state.h"

struct client {
    struct peer peer;
    /* The job that it is following, or 0: */
    uint64_t job, request;
    bool every_step, wants_result;
    double last_progress;
    TAILQ_ENTRY(client) link;
};

struct client *client_find(const struct master *master, struct peer peer);

/* Finds it or adds it. */
struct client *client_greet(struct master *master, struct peer peer);
void client_remove(struct master *master, struct client *client);
void clients_tick(struct master *master);

static inline struct caller client_caller(const struct client *client)
{
    return (struct caller){client->peer, client->request};
}

/* Begins a head and returns the chosen kind, to be filled in before reply_send(). */
void *reply_draft(struct draft *draft, Lloyd__ClientReply__KindCase kind);
void reply_send(struct master *master, struct caller caller, struct draft *draft,
                struct buffer *body);

/* Answers with a message that is already made. */
void reply_with(struct master *master, struct caller caller, Lloyd__ClientReply__KindCase kind,
                const void *message, struct buffer *body);
void reply_done(struct master *master, struct caller caller);
void reply_failure(struct master *master, struct caller caller, const struct error *error);

/* Whether a dataset or a worker may be called this. */
bool name_check(const char *name, struct error *error);

/* Runs a master and its workers within a process, for one client: the shell that has no sockets.
 *
 * Events are delivered while the client waits for a reply, so a small job runs wholly on its
 * thread. Tasks that are not brief go in turn to one other thread. That one then delivers events
 * too, so nobody is woken between a job's steps. The calls are for one thread at a time. */
#pragma once

#include "common/wire/core.h"

struct switchboard;

/* Borrows the cores, of which the first is the master. The workers have joined on return. */
struct switchboard *switchboard_start(struct core *const *cores, size_t count);

/* Shares the message's buffers. */
void switchboard_send(struct switchboard *board, const struct message *message);

/* The caller releases the message. With none it returns false after a moment, in which a person
 * may have asked for an end. */
bool switchboard_receive(struct switchboard *board, struct message *message);

/* Shuts the cores down, and waits for their tasks. */
void switchboard_stop(struct switchboard *board);

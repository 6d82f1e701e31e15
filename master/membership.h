/* Workers joining and leaving, and what that means for the shards and the runs. */
#pragma once

#include "master/base/nodes.h"

void node_on_hello(struct master *master, const struct message *message, const Lloyd__Hello *hello);

/* Its shards and runs move elsewhere. It stays known. */
void node_lose(struct master *master, struct node *node, const char *reason);

bool node_drain(struct master *master, struct caller caller, const char *name, struct error *error);
bool node_forget(struct master *master, struct caller caller, const char *name,
                 struct error *error);

void nodes_lose_the_silent(struct master *master);

/* Tells every worker which datasets and runs still exist. */
void nodes_call_roll(struct master *master);

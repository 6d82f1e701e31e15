/* The cluster at a glance. */
#pragma once

#include "master/base/state.h"

/* Fills in `status`, which borrows from the master. */
void status_describe(const struct master *master, Lloyd__Status *status, struct arena *arena);
void status_answer(struct master *master, struct caller caller);

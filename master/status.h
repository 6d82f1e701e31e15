/* The cluster at a glance: for `lloyd status`, and as metrics. */
#pragma once

#include "master/state.h"

void status_answer(struct master *master, struct caller caller);

/* A request with a bit of everything, and rows that give its view something to do. */
#pragma once

#include "tests/sim/cluster.h"

struct scenario {
    struct table rows;
    Lloyd__Fit request;
    Lloyd__View view;
    uint32_t columns[8];
};

/* Takes over the rows, and puts gaps and weights in them. The scenario must not move afterwards. */
void scenario_init(struct scenario *scenario, dice_t *dice, struct table rows);

/* Such as a row of zeros under cosine, or too few rows left. */
static inline bool outcome_is_refusal(const struct outcome *outcome)
{
    return outcome->error.kind == ERROR_INPUT;
}

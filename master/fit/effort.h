/* How much refinement a job gets, and where. That follows from its shape, and never from the clock
 * or from how its rows are shared out. */
#pragma once

#include "common/wire/tables.h"
#include "master/fit/local.h"

struct effort_basis {
    size_t k;
    struct shape seen;
    double row_values; /* that are stored, on average */
    const struct metric *metric;
    uint64_t most_breaths_on_many_rows;
};

enum polish_time {
    POLISH_NEVER,
    POLISH_AT_THE_END,
    POLISH_EACH_BREATH, /* before it is judged */
};

struct effort {
    size_t coreset_rows; /* 0 if the breaths run on the workers */
    struct patience spreading, settling;
    enum polish_time polish;
    /* As in breathing.h: */
    size_t depth, depth_per_loss;
    unsigned most_breaths, most_failures;
    double least_gain;
};

struct effort effort_for(struct effort_basis job);

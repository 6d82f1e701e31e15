/* The sample of rows that goes with a result, for a client to explain it by. */
#pragma once

#include "master/fit/local.h"
#include "master/fit/round.h"

/* A zeroed one has no rows. */
struct examples {
    uint64_t *numbers;
    size_t count;
    struct table rows, labels;
};

size_t examples_count(size_t wanted, struct shape seen);

/* Asks for up to `wanted` of the rows seen, or for no step if that is 0. */
bool examples_begin(struct examples *examples, size_t wanted, uint64_t seed, struct round *round);
void examples_request(const struct examples *examples, Lloyd__FetchRows *input);
bool examples_take(struct examples *examples, struct round *round, struct error *error);

bool examples_label(struct examples *examples, const struct engine *engine,
                    const struct treatment *treatment, const struct table *centres,
                    struct error *error);

void examples_free(struct examples *examples);

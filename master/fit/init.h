/* oneDAL's initialisation methods, as sequences of steps. */
#pragma once

#include "master/fit/sight.h"
#include "master/fit/step3.h"

struct init {
    const struct engine *engine; /* these two are borrowed */
    const struct sight *sight;
    Lloyd__InitParameter parameter;
    struct shortlist winners; /* of the lottery, for rows of unequal weights */
    struct table centres;     /* those drawn so far, and at the end the result */
    size_t seen;              /* how many of them step2Local has had */
    uint64_t rounds;
    bool wants_ratings;
    struct draws draws;
};

/* oneDAL's name for the method. */
const char *init_method_name(const struct init *init);

bool init_begin(const struct init *init, struct round *round);

/* Takes in the finished step, and asks for the next, or for none when the centres are ready. */
bool init_advance(struct init *init, struct round *round, struct error *error);

/* Fills in the next step's input. `whole` is for a worker that has lost its state. */
void init_request(struct init *init, const struct round *round, bool whole, void *input,
                  struct arena *arena);

void init_free(struct init *init);

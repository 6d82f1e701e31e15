/* How a fit sees its dataset. It surveys the rows, completes the request's view with the columns'
 * averages, and from then on tells the workers which rows each step is about. */
#pragma once

#include "common/engine/view/survey.h"
#include "master/fit/averages.h"

struct sight {
    struct arena arena;
    Lloyd__View *view;
    bool without_values; /* as in Survey; the caller may set it */

    /* Once it asks for no step: */
    uint64_t labelled, counting, gaps;  /* rows not skipped, and of those, rows with any weight */
    uint64_t stored;                    /* values in the whole dataset */
    struct table survey, survey_of_all; /* of the rows that count, and of those not skipped */
    struct table weights;               /* their survey */
    struct bad_value bad;               /* the reason for a failure, with the dataset's column */

    /* What the workers are told: */
    Lloyd__Sight wire;
    Lloyd__Sight__Training training;
    bool is_new; /* no worker has answered a step with it */

    struct averages averages;
    struct bit_span weight_span;
};

/* Copies the view, which may be NULL. The sight must not move afterwards. */
void sight_init(struct sight *sight, const Lloyd__View *view);
void sight_free(struct sight *sight);

bool sight_begin(struct sight *sight, struct round *round);

/* Takes in the finished step, and asks for the next, or for none when the view is complete. */
bool sight_advance(struct sight *sight, struct round *round, struct error *error);

/* Instead, for a view that is complete already. */
void sight_reopen(struct sight *sight, struct round *round);

/* From now on the steps are about the rows that count, or about `sample` of them unless that is 0.
 */
void sight_train(struct sight *sight, struct round *round, uint64_t sample, uint64_t seed);

/* From now on they are about every row that gets a label. */
void sight_label(struct sight *sight, struct round *round);

/* Adds the sight to any step's input, and fills in the input of its own steps. */
void sight_request(const struct sight *sight, const struct round *round, bool whole,
                   Lloyd__StepInput *input, struct arena *arena);

/* For the sums of its rows. */
struct grid sight_grid(const struct sight *sight, const struct round *round);

/* For rows that the workers have sent, which are selected and filled already. Borrows the view. */
struct treatment sight_treatment(const struct sight *sight, const struct round *round);

/* The unit of weight in which ratings are counted, and whether the weights differ at all. */
double sight_rating_unit(const struct sight *sight);
bool sight_weights_differ(const struct sight *sight);

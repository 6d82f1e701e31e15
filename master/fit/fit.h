/* One fit, as a machine that turns each round's replies into the next request: the survey; for each
 * start an initialisation, its refinement and Lloyd; and then the labels for as long as they are
 * asked for.
 *
 * It computes and does nothing else, so it runs in tasks, on any thread, one at a time. */
#pragma once

#include "master/fit/examples.h"
#include "master/fit/init.h"
#include "master/fit/refine.h"

enum fit_stage {
    FIT_SURVEYING,
    FIT_SAMPLING,
    FIT_INITIALISING,
    FIT_REFINING,
    FIT_ITERATING,
    FIT_DONE,
};

struct fit {
    Lloyd__Fit request;                /* with the sight's view */
    struct buffer *start, *checkpoint; /* packed; either may be NULL */
    struct engine engine;
    size_t memory;
    bool is_tiny;  /* a pass takes about as long as it would to involve another thread */
    bool is_small; /* no step keeps a loop from its other work for long */

    enum fit_stage stage;
    struct sight sight;
    struct bad_value bad_start; /* the reason for a failure */
    struct grid grid;
    struct examples examples;
    struct init init;
    struct refine refine;
    struct lloyd lloyd, best; /* the second of the starts that have ended */
    uint64_t starts;
    bool starts_cut_short;
    Lloyd__FetchLabels labels; /* those being fetched */
};

/* For a request that has been admitted. Borrows `stopped`. The fit must not move afterwards. */
void fit_init(struct fit *fit, const Lloyd__Fit *request, const struct round *round,
              const struct engine *engine, size_t memory, const atomic_bool *stopped);

/* Asks for the first step. Shares the buffers. */
bool fit_begin(struct fit *fit, struct round *round, struct buffer *start,
               struct buffer *checkpoint);

/* Instead: makes it done, with the body of its FitDone. */
bool fit_reopen(struct fit *fit, struct round *round, const struct buffer *result,
                struct error *error);
void fit_free(struct fit *fit);

/* Takes in the finished step and asks for the next. When it asks for none, it sets `answer` to the
 * body of FitDone or Labels. */
bool fit_advance(struct fit *fit, struct round *round, struct buffer **answer, struct error *error);

/* Whether fit_advance() has next to nothing to do after this step. */
bool fit_is_brief_after(const struct fit *fit, const struct round *round);

/* The same for the workers in the step that was asked for, if they have their state. */
bool fit_is_brief_for_workers(const struct fit *fit, const struct round *round);

/* The packed input of the step that was asked for. `whole` is for a worker without its state. */
struct buffer *fit_request(struct fit *fit, const struct round *round, bool whole,
                           struct error *error);

/* After round_replan(): asks the new parts for the step that was under way. */
void fit_ask_again(struct fit *fit, struct round *round);

/* After a failure: whether one value or row is to blame, and if so, where it is. */
bool fit_blame(const struct fit *fit, Lloyd__Failure__Place *place);

/* What a restart could go on from, or NULL. */
struct buffer *fit_checkpoint(const struct fit *fit, const struct round *round);

/* Once it is done: asks for the labels of some rows from `first_row` on, which must exist. */
void fit_ask_labels(struct fit *fit, struct round *round, const Lloyd__ReadLabels *request);

/* Once it is done: all but the job and the times. */
void fit_describe(const struct fit *fit, const struct round *round, Lloyd__FitDone *done,
                  struct arena *arena);

/* Adds to that description. The arena takes over the text. Accepts NULL. */
void fit_warn(Lloyd__FitDone *done, char *warning, struct arena *arena);

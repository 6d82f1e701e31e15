/* What a worker keeps for one job over one set of shards, and the running of a step on it.
 *
 * All of it can be rebuilt from a request that is sent whole. A session opens its shards in its
 * first step, which checks them. It serves one step at a time, on any thread. */
#pragma once

#include "common/engine/assignment.h"
#include "common/engine/seeding.h"
#include "common/engine/shortlist.h"
#include "common/wire/tables.h"
#include "proto/steps.pb-c.h"
#include "worker/scene.h"
#include "worker/vault/vault.h"

struct session {
    struct engine engine;
    struct vault *vault;
    struct shard_label *labels;
    struct open_shard *shards;
    size_t shard_count, columns;
    bool is_unchecked;     /* some shards are inherited, and it has not checked them itself yet */
    size_t budget;         /* the worker's memory */
    struct scene *scene;   /* once the shards are open */
    struct search *search; /* made when it is first needed */

    /* At most one of these, since they share the search: */
    struct seeding *seeding;
    struct assignment *assignment;
    uint64_t centres_version;
    struct grid grid;
};

/* One step, while it runs. */
struct step {
    struct session *session;
    struct arena arena;
    Lloyd__StepOutput *output;
    bool needs_state; /* the reason for a failure, in place of an error */
    struct error error;
};

struct step_result {
    Lloyd__StepReply__Outcome outcome;
    struct buffer *output; /* packed, and the caller's to release */
    struct shard_label lacking;
    struct error error;
};

/* Takes over the labels, and borrows the vault. */
struct session *session_new(const struct engine *engine, struct vault *vault,
                            struct shard_label *labels, size_t count, size_t columns,
                            size_t budget);
void session_free(struct session *session);

/* Leaves it nothing but its open shards. */
void session_retire(struct session *session);

/* Before its first step, takes over those that it would otherwise open and check. It still checks
 * them before it gives a result or labels. */
void session_inherit(struct session *session, struct session *retired);

/* Whether the request names the same shards. */
bool session_serves(const struct session *session, const Lloyd__StepRequest *request);

struct step_result session_run(struct session *session, const struct buffer *input);

/* --- For the steps. Those that return bool fail with false. --- */

/* Drops the seeding or assignment, and makes sure of the search. */
void step_start_afresh(struct step *step);

/* Fails unless the session has the state that the request builds on. */
static inline bool step_require_state(struct step *step, bool present)
{
    step->needs_state = !present;
    return present;
}

/* Fails unless the engine finished, as it does when it is not stopped. */
bool step_require_finished(struct step *step, bool finished);

/* For memory that a mere number in a request asks for: a failed allocation would end the worker. */
bool step_afford(struct step *step, double bytes);

/* `rows` may be ANY_SIZE. */
bool step_read_centres(struct step *step, Lloyd__Table *wire, size_t rows, struct table *centres);

/* Each takes over a table, as the next in the output's DataCollection. */
void step_give(struct step *step, struct table table);
void step_give_copy(struct step *step, enum value_type type, size_t rows, size_t columns,
                    const void *values);

/* As two tables: the rows with their clusters, and the scores. */
void step_give_shortlist(struct step *step, const struct shortlist *list);

static inline const struct view *step_view(const struct step *step)
{
    return step->session->scene->view;
}

#include "worker/session.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/engine/survey.h"
#include "worker/steps.h"

#define MOST_RESULTS 4

static bool follows(const struct shard *shard, const struct shard *before)
{
    const struct shape a = table_shape(&shard->rows), b = table_shape(&before->rows);
    return shard->offset >= before->offset + b.rows && a.type == b.type && a.columns == b.columns &&
           a.sparse == b.sparse;
}

struct session *session_new(const struct engine *engine, const struct shard_store *store,
                            const Lloyd__StepRequest *request, struct error *error)
{
    const size_t count = request->n_shards;
    struct held_shard *held = alloc_array(count, sizeof *held);
    struct shard *shards = alloc_array(count, sizeof *shards);
    size_t found = 0;
    for (; found < count; found++) {
        const struct held_shard *next =
            shard_store_find(store, request->dataset, request->shards[found]);
        if (!next || (found && !follows(&next->shard, &shards[found - 1])))
            break;
        held[found] = *next;
        shards[found] = next->shard;
    }
    struct session *session = NULL;
    if (count && found == count) {
        session = alloc_zeroed(1, sizeof *session);
        session->shards = held;
        session->view = view_new(engine, shards, count);
        for (size_t s = 0; s < count; s++)
            buffer_retain(held[s].memory);
    } else {
        error_set(error, ERROR_FAILED, "it does not hold those shards of dataset %" PRIu64,
                  request->dataset);
        free(held);
    }
    free(shards);
    return session;
}

static void drop_state(struct session *session)
{
    seeding_free(session->seeding);
    assignment_free(session->assignment);
    grid_free(&session->grid);
    session->seeding = NULL;
    session->assignment = NULL;
}

void session_free(struct session *session)
{
    if (!session)
        return;
    drop_state(session);
    search_free(session->search);
    for (size_t s = 0; s < session->view->shard_count; s++)
        buffer_release(session->shards[s].memory);
    view_free(session->view);
    free(session->shards);
    free(session);
}

bool session_serves(const struct session *session, const Lloyd__StepRequest *request)
{
    bool same = request->n_shards == session->view->shard_count &&
                request->dataset == session->shards[0].dataset;
    for (size_t s = 0; same && s < request->n_shards; s++)
        same = request->shards[s] == session->shards[s].shard.offset;
    return same;
}

static bool run_step(struct step *step, const Lloyd__StepInput *input)
{
    switch (input->step_case) {
    case LLOYD__STEP_INPUT__STEP_SURVEY:
        return survey_local(step, input->survey);
    case LLOYD__STEP_INPUT__STEP_STEP1_LOCAL:
        return step1_local(step, input->step1_local);
    case LLOYD__STEP_INPUT__STEP_STEP2_LOCAL:
        return step2_local(step, input->step2_local);
    case LLOYD__STEP_INPUT__STEP_STEP4_LOCAL:
        return step4_local(step, input->step4_local);
    case LLOYD__STEP_INPUT__STEP_LLOYD_PASS:
        return lloyd_pass(step, input->lloyd_pass);
    case LLOYD__STEP_INPUT__STEP_MEASURE:
        return measure_local(step, input->measure);
    case LLOYD__STEP_INPUT__STEP_FETCH_ROWS:
        return fetch_rows(step, input->fetch_rows);
    case LLOYD__STEP_INPUT__STEP_FETCH_LABELS:
        return fetch_labels(step, input->fetch_labels);
    default:
        return error_set(&step->error, ERROR_FAILED, "it does not know that step");
    }
}

struct step_result session_run(struct session *session, const struct buffer *input)
{
    struct step step = {.session = session};
    step.output = wire_new(&step.arena, &lloyd__step_output__descriptor);
    step.output->results = wire_new(&step.arena, &lloyd__data_collection__descriptor);
    step.output->results->tables = arena_alloc(&step.arena, MOST_RESULTS, sizeof(Lloyd__Table *));
    const Lloyd__StepInput *unpacked =
        wire_unpack(&step.arena, &lloyd__step_input__descriptor, input, &step.error);

    struct step_result result = {.outcome = LLOYD__STEP_REPLY__OUTCOME__DONE};
    if (unpacked && run_step(&step, unpacked) && wire_fits(step.output, &step.error)) {
        result.output = wire_pack(step.output);
    } else {
        result.outcome = step.needs_state ? LLOYD__STEP_REPLY__OUTCOME__NEEDS_STATE
                                          : LLOYD__STEP_REPLY__OUTCOME__FAILED;
        result.error = step.error;
        drop_state(session);
    }
    arena_free(&step.arena);
    return result;
}

void step_start_afresh(struct step *step)
{
    struct session *session = step->session;
    drop_state(session);
    if (!session->search)
        session->search = search_new(session->view);
}

bool step_require_finished(struct step *step, bool finished)
{
    return finished || error_set(&step->error, ERROR_FAILED, "the step was abandoned");
}

bool step_read_centres(struct step *step, Lloyd__Table *wire, size_t rows, struct table *centres)
{
    const struct view *view = step->session->view;
    const struct shape shape = {VALUE_F64, rows, view->columns, view->sparse};
    if (!wire_read_table(wire, shape, centres, &step->error))
        return false;
    return !survey_first_bad(centres, survey_limit(1, view->columns)).found ||
           error_set(&step->error, ERROR_FAILED, "a centre is too large or not a number");
}

void step_give(struct step *step, struct table table)
{
    Lloyd__DataCollection *results = step->output->results;
    results->tables[results->n_tables++] = wire_table_adopt(&step->arena, table);
}

void step_give_copy(struct step *step, enum value_type type, size_t rows, size_t columns,
                    const void *values)
{
    const struct table borrowed = table_over(type, rows, columns, values);
    step_give(step, table_copy(&borrowed));
}

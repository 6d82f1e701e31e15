#include "worker/session.h"

#include <limits.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/engine/view/survey.h"
#include "worker/steps.h"

#define MOST_RESULTS 8
/* Less than the master counts on. */
#define BYTES_PER_COLUMN 64

struct session *session_new(const struct engine *engine, struct vault *vault,
                            struct shard_label *labels, size_t count, size_t columns, size_t budget)
{
    struct session *session = alloc_zeroed(1, sizeof *session);
    *session = (struct session){*engine,         vault,
                                labels,          alloc_zeroed(count, sizeof *session->shards),
                                count,           .columns = columns,
                                .budget = budget};
    return session;
}

struct opening_shards {
    const struct session *session;
    atomic_bool failed;
    struct step_result *result;
    bool thorough; /* of a check */
};

static void open_shard(void *context, size_t s, unsigned thread)
{
    (void)thread;
    struct opening_shards *opening = context;
    const struct session *session = opening->session;
    if (session->shards[s].memory)
        return;
    struct error error = {ERROR_FAILED, "the step was abandoned"};
    const enum opening outcome = *session->engine.stop || opening->failed
                                     ? SHARD_UNAVAILABLE
                                     : session->vault->open(session->vault, &session->labels[s],
                                                            &session->shards[s], &error);
    if (outcome != SHARD_OPENED && !atomic_exchange(&opening->failed, true))
        *opening->result = (struct step_result){
            .outcome = outcome == SHARD_LOST ? LLOYD__STEP_REPLY__OUTCOME__DAMAGED_SHARD
                                             : LLOYD__STEP_REPLY__OUTCOME__FAILED,
            .lacking = session->labels[s],
            .error = error};
}

static void check_shard(void *context, size_t s, unsigned thread)
{
    (void)thread;
    struct opening_shards *checking = context;
    const struct session *session = checking->session;
    const struct shard_label *label = &session->labels[s];
    if (!session->vault->is_whole(session->vault, label, &session->shards[s], checking->thorough) &&
        !atomic_exchange(&checking->failed, true))
        *checking->result =
            (struct step_result){LLOYD__STEP_REPLY__OUTCOME__DAMAGED_SHARD, .lacking = *label,
                                 .error = {ERROR_FAILED, "it changed during a job"}};
}

static bool shards_are_whole(const struct session *session, bool thorough,
                             struct step_result *result)
{
    struct opening_shards checking = {session, false, result, thorough};
    if (session->vault->is_whole)
        pool_for(thorough ? session->engine.pool : NULL, session->shard_count, check_shard,
                 &checking);
    return !checking.failed;
}

static bool follows(const struct shard *shard, const struct shard *before)
{
    const struct shape a = table_shape(&shard->rows), b = table_shape(&before->rows);
    return shard->offset >= before->offset + b.rows && a.type == b.type && a.sparse == b.sparse &&
           !shard->weights == !before->weights;
}

static bool make_scene(struct session *session, struct step_result *result)
{
    struct opening_shards opening = {session, .result = result};
    pool_for(session->engine.pool, session->shard_count, open_shard, &opening);
    if (opening.failed)
        return false;
    struct shard *shards = alloc_array(session->shard_count, sizeof *shards);
    bool alike = session->shard_count && session->columns <= TABLE_MAX_COLUMNS;
    for (size_t s = 0; s < session->shard_count; s++) {
        struct table rows = session->shards[s].rows;
        if (table_is_sparse(&rows))
            rows.columns = MAX(rows.columns, session->columns);
        shards[s] = (struct shard){session->labels[s].offset, rows, .weights = rows.weights};
        alike &=
            rows.columns == session->columns && (s == 0 || follows(&shards[s], &shards[s - 1]));
    }
    if (alike)
        session->scene = scene_new(&session->engine, shards, session->shard_count);
    else
        free(shards);
    result->outcome = LLOYD__STEP_REPLY__OUTCOME__FAILED;
    return alike || error_set(&result->error, ERROR_FAILED, "those shards do not belong together");
}

static void drop_state(struct session *session)
{
    seeding_free(session->seeding);
    assignment_free(session->assignment);
    grid_free(&session->grid);
    session->seeding = NULL;
    session->assignment = NULL;
}

void session_retire(struct session *session)
{
    drop_state(session);
    search_free(session->search);
    scene_free(session->scene);
    session->search = NULL;
    session->scene = NULL;
}

void session_inherit(struct session *session, struct session *retired)
{
    for (size_t s = 0; s < MIN(session->shard_count, retired->shard_count); s++)
        if (memcmp(&session->labels[s], &retired->labels[s], sizeof *session->labels) == 0) {
            session->shards[s] = retired->shards[s];
            retired->shards[s] = (struct open_shard){0};
            session->is_unchecked = true;
        }
}

void session_free(struct session *session)
{
    if (!session)
        return;
    session_retire(session);
    for (size_t s = 0; s < session->shard_count; s++)
        buffer_release(session->shards[s].memory);
    free(session->labels);
    free(session->shards);
    free(session);
}

bool session_serves(const struct session *session, const Lloyd__StepRequest *request)
{
    bool same = session->scene && request->n_shards == session->shard_count;
    for (size_t s = 0; same && s < request->n_shards; s++)
        same = request->dataset == session->labels[s].dataset &&
               request->shards[s] == session->labels[s].offset;
    return same;
}

/* Sparse rows are as wide as they are said to be, and a sample has a bit for each row of all. */
static double bytes_to_see(const struct session *session, const Lloyd__Sight *sight)
{
    const Lloyd__Sight__Training *training = sight->training;
    const bool sparse = table_is_sparse(&session->shards->rows);
    double bytes =
        sparse ? (double)MAX(session->columns, sight->view->width) * BYTES_PER_COLUMN : 0;
    for (size_t s = 0; training && training->sample && s < training->n_rows; s++)
        bytes += (double)training->rows[s] / CHAR_BIT;
    return bytes;
}

static bool look(struct step *step, const Lloyd__Sight *sight)
{
    struct session *session = step->session;
    Lloyd__Sight as_stored = LLOYD__SIGHT__INIT;
    as_stored.view = wire_new(&step->arena, &lloyd__view__descriptor);
    sight = sight ? sight : &as_stored;
    if (session->scene->view && session->scene->version == sight->version)
        return true;
    drop_state(session);
    search_free(session->search);
    session->search = NULL;
    return step_require_state(step, sight->view != NULL) &&
           step_afford(step, bytes_to_see(session, sight)) &&
           scene_look(session->scene, sight, &step->error);
}

static bool run_step(struct step *step, const Lloyd__StepInput *input)
{
    if (!look(step, input->sight))
        return false;
    switch (input->step_case) {
    case LLOYD__STEP_INPUT__STEP_SURVEY:
        return survey_local(step, input->survey);
    case LLOYD__STEP_INPUT__STEP_TOTAL:
        return total_local(step, input->total);
    case LLOYD__STEP_INPUT__STEP_LOTTERY:
        return lottery_local(step, input->lottery);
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
    case LLOYD__STEP_INPUT__STEP_CORESET:
        return coreset_local(step, input->coreset);
    case LLOYD__STEP_INPUT__STEP_FETCH_ROWS:
        return fetch_rows(step, input->fetch_rows);
    case LLOYD__STEP_INPUT__STEP_FETCH_LABELS:
        return fetch_labels(step, input->fetch_labels);
    default:
        return error_set(&step->error, ERROR_FAILED, "it does not know that step");
    }
}

/* Before anything that reaches a client. */
static bool needs_thorough_check(const struct session *session, const Lloyd__StepInput *input)
{
    return (input->step_case == LLOYD__STEP_INPUT__STEP_MEASURE && input->measure->last) ||
           (input->step_case == LLOYD__STEP_INPUT__STEP_FETCH_LABELS && session->is_unchecked);
}

struct step_result session_run(struct session *session, const struct buffer *input)
{
    struct step_result result = {0};
    if (!session->scene && !make_scene(session, &result))
        return result;
    struct step step = {.session = session};
    step.output = wire_new(&step.arena, &lloyd__step_output__descriptor);
    step.output->results = wire_new(&step.arena, &lloyd__data_collection__descriptor);
    step.output->results->tables = arena_alloc(&step.arena, MOST_RESULTS, sizeof(Lloyd__Table *));
    const Lloyd__StepInput *unpacked =
        wire_unpack(&step.arena, &lloyd__step_input__descriptor, input, &step.error);

    /* A file can be damaged while it is mapped. Garbage must neither be read nor be answered from.
     */
    const bool thorough = unpacked && needs_thorough_check(session, unpacked);
    const bool whole = shards_are_whole(session, thorough, &result);
    session->is_unchecked &= !thorough;
    const bool done = whole && unpacked && run_step(&step, unpacked);
    const bool still_whole = whole && shards_are_whole(session, false, &result);
    result.output = done && still_whole ? wire_pack_if_fits(step.output, &step.error) : NULL;
    if (!still_whole) {
        drop_state(session);
    } else if (result.output) {
        result.outcome = LLOYD__STEP_REPLY__OUTCOME__DONE;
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
        session->search = search_new(step_view(step));
}

bool step_require_finished(struct step *step, bool finished)
{
    return finished || error_set(&step->error, ERROR_FAILED, "the step was abandoned");
}

bool step_afford(struct step *step, double bytes)
{
    return bytes <= (double)step->session->budget ||
           error_set(&step->error, ERROR_FAILED,
                     "the step needs %.0f bytes of memory, and there are %zu", bytes,
                     step->session->budget);
}

bool step_read_centres(struct step *step, Lloyd__Table *wire, size_t rows, struct table *centres)
{
    const struct view *view = step_view(step);
    const struct shape shape = bare_shape(VALUE_F64, rows, view->columns, view->sparse);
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

void step_give_shortlist(struct step *step, const struct shortlist *list)
{
    const struct table places = table_new_dense(VALUE_I64, list->count, 2);
    const struct table scores = table_new_dense(VALUE_F64, list->count, 1);
    for (size_t i = 0; i < list->count; i++) {
        ((uint64_t *)places.values)[2 * i] = list->rows[i].row;
        ((int64_t *)places.values)[2 * i + 1] = list->rows[i].cluster;
        ((double *)scores.values)[i] = list->rows[i].score;
    }
    step_give(step, places);
    step_give(step, scores);
}

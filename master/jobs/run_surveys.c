/* A run's first step is a survey, which the dataset's last job has often made already. */
#include <string.h>

#include "common/base/numbers.h"
#include "master/jobs/run.h"

#define MOST_REMEMBERED_BYTES (256 * KIB)
#define MOST_BYTES_IN_ALL (4 * MIB)

static struct memo *memo_for(const struct run *run)
{
    return run->fit.request.predict ? &run->dataset->survey_to_predict
                                    : &run->dataset->survey_to_fit;
}

/* The request, and which part has each shard. */
static struct buffer *question_of(const struct run *run)
{
    const struct buffer *request = run->request;
    const size_t placement = run->round.shard_count * sizeof *run->round.shards;
    struct buffer *question = buffer_new(request->size + placement);
    memcpy(mempcpy(question->bytes, request->bytes, request->size), run->round.shards, placement);
    return question;
}

/* An embedded cluster borrows its rows, and their owner may change them between jobs. */
bool run_recall_survey(const struct master *master, struct run *run)
{
    const bool is_first = run->duty == DUTY_BEGIN || run->duty == DUTY_OPEN;
    if (master->options.is_embedded || !is_first || run->round.next != STEP(SURVEY))
        return false;
    const struct memo *memo = memo_for(run);
    run->survey.question = question_of(run);
    if (!memo_answers(memo, run->survey.question))
        return false;
    for (size_t p = 0; p < memo->reply_count; p++)
        run->round.parts[p].reply = buffer_retain(memo->replies[p]);
    memo_clear(&run->survey);
    return true;
}

void run_note_survey(struct run *run)
{
    const bool is_first_step = run->step_number == 1;
    if (!is_first_step || !run->survey.question)
        return;
    size_t bytes = run->survey.question->size;
    for (size_t p = 0; p < run->round.part_count; p++)
        bytes += run->round.parts[p].reply->size;
    for (size_t p = 0; bytes <= MOST_REMEMBERED_BYTES && p < run->round.part_count; p++)
        memo_add_reply(&run->survey, run->round.parts[p].reply);
}

/* The older datasets forget first. */
static void make_room(const struct master *master, size_t bytes)
{
    struct dataset *dataset = NULL;
    TAILQ_FOREACH_REVERSE (dataset, &master->datasets, dataset_list, link) {
        bytes += memo_bytes(&dataset->survey_to_fit) + memo_bytes(&dataset->survey_to_predict);
        if (bytes > MOST_BYTES_IN_ALL) {
            memo_clear(&dataset->survey_to_fit);
            memo_clear(&dataset->survey_to_predict);
        }
    }
}

void run_remember_survey(const struct master *master, struct run *run)
{
    if (run->survey.reply_count == 0)
        return;
    memo_clear(memo_for(run));
    make_room(master, memo_bytes(&run->survey));
    *memo_for(run) = run->survey;
    run->survey = (struct memo){0};
}

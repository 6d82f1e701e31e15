#include "client/embedded/module.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "client/embedded/embedded.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/wire/tables.h"
#include "proto/api.pb-c.h"

#define REPLY(name) LLOYD__CLIENT_REPLY__KIND_##name
#define SECONDS_AWAY 0.01 /* from Python, which alone can handle a signal */

struct module {
    struct embedded *embedded;
    bool with_progress;
    uint64_t job;
    int32_t *labels;
    size_t rows, labelled;
    struct message for_python;
    struct module_reply shown; /* of that */
};

const char *module_version(void)
{
    return LLOYD_VERSION;
}

struct module *module_start(enum value_type type, size_t rows, size_t columns, void *values,
                            uint64_t *offsets, uint32_t *indices, double *weights, unsigned threads,
                            struct error *error)
{
    const struct table table = {type, rows, columns, values, offsets, indices, .weights = weights};
    const struct module module = {embedded_start_on(&table, threads, error), .rows = rows};
    return module.embedded ? alloc_copy(&module, 1, sizeof module) : NULL;
}

static void *begin_request(struct draft *draft, Lloyd__ClientRequest__KindCase kind)
{
    return draft_begin(draft, &lloyd__client_request__descriptor, kind);
}

/* Takes over the body, which may be NULL. */
static void send_request(const struct module *module, struct draft *draft, struct buffer *body)
{
    struct message message = {.head = draft_finish(draft), .body = body};
    switchboard_send(embedded_switchboard(module->embedded), &message);
    message_release(&message);
}

void module_submit(struct module *module, const void *fit, size_t fit_size, const void *start,
                   size_t start_size, bool with_progress, int32_t *labels)
{
    module->with_progress = with_progress;
    module->labels = labels;
    struct draft draft;
    Lloyd__Submit *submit = begin_request(&draft, LLOYD__CLIENT_REQUEST__KIND_SUBMIT);
    const struct buffer packed = {.bytes = (uint8_t *)fit, .size = fit_size};
    submit->fit =
        wire_unpack_own(&draft.arena, &lloyd__fit__descriptor, &packed, &(struct error){0});
    submit->token = 1;
    submit->every_step = with_progress;
    send_request(module, &draft,
                 start_size ? buffer_wrap((void *)start, start_size, free, NULL) : NULL);
}

static void ask_for_result(const struct module *module)
{
    struct draft draft;
    Lloyd__Wait *wait = begin_request(&draft, LLOYD__CLIENT_REQUEST__KIND_WAIT);
    wait->job = module->job;
    wait->every_step = module->with_progress;
    send_request(module, &draft, NULL);
}

static void ask_for_labels(const struct module *module)
{
    struct draft draft;
    Lloyd__ReadLabels *read = begin_request(&draft, LLOYD__CLIENT_REQUEST__KIND_READ_LABELS);
    read->job = module->job;
    read->first_row = module->labelled;
    read->compact = true;
    send_request(module, &draft, NULL);
}

static void take_labels(struct module *module, const struct buffer *body, struct arena *arena)
{
    const Lloyd__Table *table = wire_item(
        wire_unpack_own(arena, &lloyd__data_collection__descriptor, body, &(struct error){0}),
        LLOYD__LABELS__RESULT__LABELS);
    const size_t count = table->shape->rows;
    const int8_t *restrict narrow = (const int8_t *)table->values.data;
    int32_t *restrict labels = module->labels + module->labelled;
    if (table->shape->type == LLOYD__VALUE_TYPE__INT8)
        for (size_t r = 0; r < count; r++)
            labels[r] = (int32_t)narrow[r];
    else
        memcpy(labels, table->values.data, table->values.len);
    module->labelled += count;
}

static void keep_for_python(struct module *module, const Lloyd__ClientReply *reply,
                            struct message *message)
{
    const struct buffer *head = message->head, *body = message->body;
    const Lloyd__FitDone *done = reply->kind_case == REPLY(FIT_DONE) ? reply->fit_done : NULL;
    module->shown = (struct module_reply){.head = head->bytes,
                                          .body = body ? body->bytes : NULL,
                                          .head_size = head->size,
                                          .body_size = body ? body->size : 0,
                                          .is_quiet_end = done && done->n_warnings == 0,
                                          .cost = done ? done->cost : NAN};
    message_release(&module->for_python);
    module->for_python = *message;
    *message = (struct message){0};
}

/* Returns whether there is something for Python now. */
static bool take_reply(struct module *module, const Lloyd__ClientReply *head,
                       struct message *message, struct arena *arena)
{
    switch (head->kind_case) {
    case REPLY(JOB):
        module->job = head->job->job;
        ask_for_result(module);
        return false;
    case REPLY(FIT_DONE):
        keep_for_python(module, head, message);
        ask_for_labels(module);
        return false;
    case REPLY(LABELS):
        take_labels(module, message->body, arena);
        if (module->labelled < module->rows)
            ask_for_labels(module);
        return module->labelled == module->rows;
    default:
        if (head->kind_case != REPLY(FAILURE) &&
            (head->kind_case != REPLY(PROGRESS) || !module->with_progress))
            return false;
        keep_for_python(module, head, message);
        return true;
    }
}

static bool receive_one(struct module *module)
{
    struct message message;
    if (!switchboard_receive(embedded_switchboard(module->embedded), &message))
        return false;
    struct arena arena = {0};
    const bool is_ready = take_reply(
        module,
        wire_unpack_own(&arena, &lloyd__client_reply__descriptor, message.head, &(struct error){0}),
        &message, &arena);
    arena_free(&arena);
    message_release(&message);
    return is_ready;
}

bool module_receive(struct module *module, struct module_reply *reply)
{
    for (const double until = clock_seconds() + SECONDS_AWAY; !receive_one(module);)
        if (clock_seconds() > until)
            return false;
    *reply = module->shown;
    return true;
}

void module_stop(struct module *module)
{
    message_release(&module->for_python);
    embedded_stop(module->embedded);
    free(module);
}

/* write_plays MASTER_FOLDER WORKER_FOLDER: the seeds of the daemons' fuzzers.
 *
 * Each is a client's errand, whole or up to a message between the daemons that is replaced by
 * itself. A fuzzer that changes that message finds the real cluster in the state that it was meant
 * for. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "tests/fuzz/theatre.h"
#include "tests/sim/scenario.h"

#define ERRANDS 40
#define MOST_MOVES 32
#define MOST_ROWS 24
#define MOST_K 3
#define MOST_COLUMNS 5
#define MOST_STEPS 1000
#define SEEDS_OF_A_HEAD 3
#define SEEDS_OF_A_STEP 12
/* A kind of message is a head's field number, or this and a step's. */
#define STEP_KIND 32
#define KINDS (2 * STEP_KIND)
#define REQUEST(name) LLOYD__CLIENT_REQUEST__KIND_##name
#define DATASET 1
#define JOB 1

struct script {
    struct arena arena;
    struct scenario scenario;
    Lloyd__Move *moves[MOST_MOVES];
    size_t count;
};

/* --- A client's errands --- */

static Lloyd__Move *new_move(struct arena *arena, Lloyd__Move__Kind kind, uint32_t count)
{
    Lloyd__Move *move = wire_new(arena, &lloyd__move__descriptor);
    move->kind = kind;
    move->count = count;
    return move;
}

static Lloyd__Move *add(struct script *script, Lloyd__Move__Kind kind, uint32_t count)
{
    return script->moves[script->count++] = new_move(&script->arena, kind, count);
}

/* Returns the request's chosen kind, to be filled in. `rows` may be NULL. */
static void *ask(struct script *script, Lloyd__ClientRequest__KindCase kind,
                 const struct table *rows)
{
    Lloyd__Move *move = add(script, MOVE(ASK), 0);
    move->request = wire_new(&script->arena, &lloyd__client_request__descriptor);
    move->rows = rows ? wire_table(&script->arena, rows) : NULL;
    return wire_choose(&script->arena, move->request, kind);
}

static void settle(struct script *script)
{
    add(script, MOVE(STEP), MOST_STEPS);
}

static void upload(struct script *script, char *name)
{
    const struct table *rows = &script->scenario.rows;
    Lloyd__CreateDataset *create = ask(script, REQUEST(CREATE_DATASET), NULL);
    create->name = name;
    create->shape = wire_shape(&script->arena, table_shape(rows));
    settle(script);
    const size_t bounds[] = {0, rows->rows / 2, rows->rows};
    for (size_t s = 0; s < 2; s++) {
        const struct table shard = table_slice(rows, bounds[s], bounds[s + 1] - bounds[s]);
        Lloyd__AppendRows *append = ask(script, REQUEST(APPEND_ROWS), &shard);
        append->dataset = DATASET;
        append->first_row = bounds[s];
        append->rows = shard.rows;
    }
    settle(script);
}

static void attach(struct script *script)
{
    Lloyd__AttachDataset *request = ask(script, REQUEST(ATTACH_DATASET), NULL);
    request->name = "rows";
    request->paths = arena_alloc(&script->arena, ++request->n_paths, sizeof *request->paths);
    request->paths[0] = wire_text(ATTACHED_FOLDER);
    request->reading = wire_new(&script->arena, &lloyd__reading__descriptor);
    request->reading->id = wire_text("name");
    settle(script);
    script->scenario.request.k = 2;
    script->scenario.request.view = NULL;
}

static void submit(struct script *script, const struct table *start)
{
    Lloyd__Submit *request = ask(script, REQUEST(SUBMIT), start);
    request->token = 1;
    request->fit = &script->scenario.request;
    request->fit->dataset = DATASET;
    request->fit->max_iterations %= 3;
    ((Lloyd__Wait *)ask(script, REQUEST(WAIT), NULL))->job = JOB;
}

static void ask_of_job(struct script *script, Lloyd__ClientRequest__KindCase kind)
{
    ((Lloyd__JobId *)ask(script, kind, NULL))->job = JOB;
}

static void ask_by_name(struct script *script, Lloyd__ClientRequest__KindCase kind, char *name)
{
    ((Lloyd__Name *)ask(script, kind, NULL))->name = name;
}

static void add_mishap(struct script *script, dice_t *dice)
{
    add(script, MOVE(STEP), (uint32_t)roll(dice, 60));
    const uint64_t mishap = roll(dice, 12);
    if (mishap < 2) {
        ask_of_job(script, mishap ? REQUEST(STOP_JOB) : REQUEST(CANCEL_JOB));
    } else if (mishap < 4) {
        ask_by_name(script, REQUEST(DRAIN_WORKER), "simulated");
        settle(script);
        ask_by_name(script, REQUEST(FORGET_WORKER), "simulated");
    } else if (mishap < 8) {
        add(script, mishap % 2 ? MOVE(CRASH) : MOVE(FREEZE), 12)->host = (uint32_t)roll(dice, 3);
        add(script, MOVE(WAIT), mishap % 2 ? 2 : 13);
    }
    settle(script);
}

static void write_errand(struct script *script, unsigned errand)
{
    dice_t dice = (dice_t)errand << 32;
    struct table rows = {0};
    while (rows.rows < MOST_ROWS / 4 || rows.columns > MOST_COLUMNS) {
        table_free(&rows);
        rows = awkward_rows(&dice, MOST_ROWS, errand % 3 == 0);
    }
    scenario_init(&script->scenario, &dice, table_in_arena(&script->arena, rows));
    /* A refinement takes longer than all the rest. */
    Lloyd__Fit *fit = &script->scenario.request;
    fit->k = MIN(fit->k, MOST_K);
    fit->refine = errand % 16 == 0;
    fit->restarts = errand % 16 == 2 ? 2 : 0;
    fit->init = fit->refine ? LLOYD__FIT__INIT__AUTO : LLOYD__FIT__INIT__PARALLEL - errand % 7 % 4;
    if (errand % 8 == 1)
        attach(script);
    else
        upload(script, errand % 4 ? "rows" : "");
    const struct table start =
        table_in_arena(&script->arena, awkward_centres(&dice, &rows, script->scenario.request.k));
    submit(script, errand % 8 == 6 ? &start : NULL);
    add_mishap(script, &dice);
    Lloyd__ReadLabels *read = ask(script, REQUEST(READ_LABELS), NULL);
    read->job = JOB;
    read->distances = errand % 2 == 1;
    settle(script);
    ask_of_job(script, errand % 2 ? REQUEST(REMOVE_JOB) : REQUEST(SHOW_JOB));
    ask(script, errand % 2 ? REQUEST(STATUS) : REQUEST(LIST_JOBS), NULL);
    ask_by_name(script, REQUEST(REMOVE_DATASET), "rows");
}

/* --- Overhearing the daemons --- */

struct scribe {
    const char *folder;
    enum victim victim;
    unsigned step; /* the kind of the last that was asked for */
    unsigned written, of_kind[KINDS], last_errand[KINDS];
};

static void write_play(struct scribe *scribe, Lloyd__Move **moves, size_t count)
{
    Lloyd__Play play = LLOYD__PLAY__INIT;
    play.moves = moves;
    play.n_moves = count;
    struct buffer *packed = wire_pack(&play);
    char *path = alloc_printf("%s/seed-%u", scribe->folder, scribe->written++);
    FILE *file = fopen(path, "w");
    if (!file || fwrite(packed->bytes, packed->size, 1, file) != 1 || fclose(file) != 0) {
        perror(path);
        exit(EXIT_FAILURE);
    }
    free(path);
    buffer_release(packed);
}

/* Fills in the forgery, and returns its kind, or 0 for the reply to a step. */
static unsigned copy_message(Lloyd__Move *move, const struct message *message, enum victim victim,
                             struct arena *arena)
{
    struct error error;
    const struct buffer *head = message->head, *body = message->body;
    if (victim == VICTIM_MASTER) {
        move->report = wire_unpack(arena, &lloyd__worker_message__descriptor, head, &error);
        if (body && move->report->kind_case == LLOYD__WORKER_MESSAGE__KIND_STEP_REPLY) {
            move->output = wire_unpack(arena, &lloyd__step_output__descriptor, body, &error);
            return 0;
        }
    } else {
        move->order = wire_unpack(arena, &lloyd__master_message__descriptor, head, &error);
        if (move->order->kind_case == LLOYD__MASTER_MESSAGE__KIND_STEP_REQUEST) {
            move->input = wire_unpack(arena, &lloyd__step_input__descriptor, body, &error);
            return STEP_KIND + move->input->step_case;
        }
    }
    move->rows = wire_unpack(arena, &lloyd__table__descriptor, body, &error);
    return move->report ? move->report->kind_case : move->order->kind_case;
}

/* The step that the master has last asked for, since a reply does not say. */
static unsigned step_on_its_way(struct theatre *theatre, unsigned before, struct arena *arena)
{
    const struct message *order = theatre_next_message(theatre, VICTIM_WORKER);
    const unsigned kind =
        order ? copy_message(new_move(arena, MOVE(REPLACE), 0), order, VICTIM_WORKER, arena) : 0;
    return kind >= STEP_KIND ? kind : before;
}

/* A few of each kind of message, from different errands and at different points in them. */
static bool is_wanted(struct scribe *scribe, unsigned kind, unsigned errand, unsigned taken)
{
    if (scribe->last_errand[kind] == errand || (taken + errand) % 3 ||
        scribe->of_kind[kind] == (kind < STEP_KIND ? SEEDS_OF_A_HEAD : SEEDS_OF_A_STEP))
        return false;
    scribe->last_errand[kind] = errand;
    return ++scribe->of_kind[kind];
}

/* Performs a move that is a STEP, and writes plays that end with the messages which go by. */
static void overhear(struct scribe *scribe, struct theatre *theatre, struct script *script,
                     size_t place, unsigned errand)
{
    struct arena *arena = &script->arena;
    Lloyd__Move *moves[MOST_MOVES + 1];
    memcpy(moves, script->moves, sizeof script->moves);
    for (uint32_t taken = 0; taken < script->moves[place]->count && theatre->world.count; taken++) {
        const struct message *next = theatre_next_message(theatre, scribe->victim);
        moves[place] = new_move(arena, MOVE(STEP), taken);
        moves[place + 1] = new_move(arena, MOVE(REPLACE), 0);
        const unsigned kind =
            next ? copy_message(moves[place + 1], next, scribe->victim, arena) : 0;
        if (next && is_wanted(scribe, kind ? kind : scribe->step, errand, taken))
            write_play(scribe, moves, place + 2);
        scribe->step = step_on_its_way(theatre, scribe->step, arena);
        theatre_perform(theatre, new_move(arena, MOVE(STEP), 1));
    }
}

static void rehearse(struct scribe *scribe, unsigned errand)
{
    struct script script = {0};
    struct theatre theatre;
    write_errand(&script, errand);
    if (scribe->victim == VICTIM_MASTER)
        write_play(scribe, script.moves, script.count);
    theatre_open(&theatre, scribe->victim);
    for (size_t m = 0; m < script.count; m++)
        if (script.moves[m]->kind == MOVE(STEP))
            overhear(scribe, &theatre, &script, m, errand);
        else
            theatre_perform(&theatre, script.moves[m]);
    theatre_close(&theatre);
    arena_free(&script.arena);
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: write_plays MASTER_FOLDER WORKER_FOLDER\n", stderr);
        return EXIT_FAILURE;
    }
    for (enum victim victim = VICTIM_MASTER; victim <= VICTIM_WORKER; victim++) {
        struct scribe scribe = {argv[1 + victim], .victim = victim};
        for (unsigned errand = 1; errand <= ERRANDS; errand++)
            rehearse(&scribe, errand);
    }
    return EXIT_SUCCESS;
}

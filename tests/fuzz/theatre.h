/* Performs a Play on a simulated cluster. Whatever happens in it, no daemon may crash, leak or
 * hang, and afterwards the master must start again on what it has stored. */
#pragma once

#include "tests/fuzz/play.pb-c.h"
#include "tests/sim/world.h"

#define MOVE(name) LLOYD__MOVE__KIND__##name

/* The daemon under test, which gets the forgeries. */
enum victim {
    VICTIM_MASTER,
    VICTIM_WORKER,
};

struct theatre {
    struct core client;
    struct world world;
    enum victim victim;
    struct store disk; /* as it is while it has room */
    unsigned steps_left;
};

/* The workers have joined when it returns. It must not move afterwards. */
void theatre_open(struct theatre *theatre, enum victim victim);
void theatre_perform(struct theatre *theatre, const Lloyd__Move *move);

/* Lets what is under way end first. */
void theatre_close(struct theatre *theatre);

/* The first message on its way from one daemon to the other, or NULL. */
struct message *theatre_next_message(struct theatre *theatre, enum victim to);

/* All of it, for a packed Play. */
void theatre_stage(const uint8_t *bytes, size_t size, enum victim victim);

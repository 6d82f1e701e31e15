/* Where the centres were in the last few passes. Centres wander, so the way from where one was
 * when a bound was set to where it is now is shorter than the sum of its steps.
 *
 * A bound carries the *stamp* of the pass that set it. Each pass takes off it whatever brings the
 * total taken up to its group's longest net movement since then. Stamps come round again, and an
 * old bound then counts as new, which is right: it was valid in that pass. */
#pragma once

#include "common/engine/search/screen/roster.h"

struct history;

size_t history_bytes(const struct roster *roster);

struct history *history_new(const struct roster *roster);
void history_free(struct history *history);

/* Begins a pass, after roster_follow(). */
void history_record(struct history *history, const struct roster *roster);

uint8_t history_now(const struct history *history);

/* What this pass takes off a group's bounds. */
const struct aged_drifts *history_drifts(const struct history *history, size_t group);

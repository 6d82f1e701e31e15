/* What a job sees of a worker's shards: the view that the master's latest Sight describes.
 *
 * It keeps what it has learnt about each stored row from one sight to the next. A scene borrows its
 * engine and its shards' tables. */
#pragma once

#include "common/engine/view/survey.h"
#include "proto/steps.pb-c.h"

struct row_counts {
    uint64_t labelled, counting;
};

struct scene {
    const struct engine *engine;
    struct shard *stored; /* with the dataset's row numbers */
    size_t shard_count;

    uint64_t version;
    struct view *view;
    struct shard *seen;

    /* What a survey reports: */
    struct row_counts *counts; /* by shard */
    uint64_t gaps;
    struct table weights; /* their survey */
    struct bad_value bad; /* a weight, or a row that cannot be made a unit row */

    /* By the places of a view of all the stored rows, and each NULL until it is needed: */
    size_t *first_places; /* by shard */
    bool *has_gap;
    double *inverse_lengths, *column_weights;
    uint64_t flawed_lengths;
    bool skips;
};

/* Takes over the shards. */
struct scene *scene_new(const struct engine *engine, struct shard *stored, size_t count);
void scene_free(struct scene *scene);

/* Replaces the view, on which nothing may depend any more. After a failure there is none. */
bool scene_look(struct scene *scene, const Lloyd__Sight *sight, struct error *error);

/* The dataset's number for a row of the view. */
uint64_t scene_dataset_row(const struct scene *scene, uint64_t row);

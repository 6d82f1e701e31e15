/* From the messages that describe a job's view to what the engine works with. */
#pragma once

#include "common/engine/view/view.h"
#include "common/exact/grid.h"
#include "common/wire/tables.h"
#include "proto/steps.pb-c.h"

/* How many columns a view of such a dataset has. */
size_t wire_view_columns(const Lloyd__View *view, struct shape data);

/* Fails with ERROR_INPUT unless it makes sense for the dataset. */
bool wire_check_view(const Lloyd__View *view, struct shape data, struct error *error);

/* The treatment borrows from the sight, which must have its view, and from the arena. */
bool wire_read_sight(const Lloyd__Sight *sight, struct shape data, struct treatment *treatment,
                     struct arena *arena, struct error *error);

/* It borrows the grid. */
Lloyd__Grid *wire_grid(struct arena *arena, const struct grid *grid);

/* For the rows of this view. Free the grid even after a failure. */
bool wire_read_grid(const Lloyd__Grid *wire, const struct view *view, struct grid *grid,
                    struct error *error);

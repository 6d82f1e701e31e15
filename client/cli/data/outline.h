/* A dataset on the cluster, as the input that it was made from: the same names, files and sizes,
 * and no values. So whatever describes, aligns with or blames an input serves a dataset too. */
#pragma once

#include "common/format/input.h"
#include "proto/schema.pb-c.h"
#include "proto/table.pb-c.h"

/* `schema` may be NULL. The outline borrows nothing, and is freed with input_free(). */
bool outline_dataset(struct input *outline, const Lloyd__Shape *wire, const Lloyd__Schema *schema,
                     struct error *error);

/* Puts the place that a job blames before the cause in `error`. The job's rows began at
 * `first_row`. */
void outline_blame(const struct input *input, uint64_t first_row,
                   const Lloyd__Failure__Place *place, struct error *error);

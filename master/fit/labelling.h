/* The labels of a range of rows: asking the parts that hold them, and joining their replies. */
#pragma once

#include "master/fit/round.h"

/* Chooses how many rows from `step->first_row` on, which must exist, and asks their parts. */
void labelling_ask(Lloyd__FetchLabels *step, struct round *round);

/* The packed body of Labels, or NULL. */
struct buffer *labelling_join(const Lloyd__FetchLabels *step, struct round *round,
                              struct error *error);

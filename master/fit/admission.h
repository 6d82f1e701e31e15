/* Whether a fit can be run at all: its parameters make sense, and its tables fit. */
#pragma once

#include "master/fit/sight.h"

/* The method that a fit uses, if it is not given its start. */
Lloyd__InitParameter admission_init_parameter(const Lloyd__Fit *request, struct shape data);

/* oneDAL's L: the candidates drawn in each round of k-means||. */
double admission_round_size(const Lloyd__InitParameter *parameter);

/* All fail with ERROR_INPUT. `memory` is the machine's. */
bool admission_check_request(const Lloyd__Fit *request, struct shape data, bool has_start,
                             size_t memory, struct error *error);
bool admission_check_sums(const struct round *round, const struct grid *grid, uint64_t k,
                          size_t memory, struct error *error);

/* These go by what the survey has found. */
bool admission_check_weights(const struct table *weights, struct error *error);
bool admission_check_rows(const Lloyd__Fit *request, const struct sight *sight,
                          const struct round *round, struct error *error);

/* Why a value cannot be clustered. Returns false. */
bool admission_refuse_value(struct bad_value bad, struct shape data, struct error *error);

/* Whether a fit can be run at all: its parameters make sense, and its tables fit. */
#pragma once

#include "common/exact/grid.h"
#include "master/fit/round.h"

/* The method that a fit uses, if it is not given its start. */
Lloyd__InitParameter admission_init_parameter(const Lloyd__Fit *request, struct shape data);

/* oneDAL's L: the candidates drawn in each round of k-means||. */
double admission_round_size(const Lloyd__InitParameter *parameter);

/* All fail with ERROR_INPUT. `memory` is the machine's. */
bool admission_check_request(const Lloyd__Fit *request, struct shape data, bool has_start,
                             size_t memory, struct error *error);
bool admission_check_sums(const struct round *round, const struct grid *grid, uint64_t k,
                          size_t memory, struct error *error);

/* Unpacks a client's starting centres, into doubles in the data's layout. */
bool admission_read_start(const struct buffer *packed, const struct round *round, uint64_t k,
                          struct table *start, struct error *error);

/* Why a value cannot be clustered. Returns false. */
bool admission_refuse_value(double value, struct shape data, struct error *error);

/* Column names. Two names are the same if they differ only in case, or in the apostrophe with which
 * our CSV output keeps a spreadsheet from running one as a formula. */
#pragma once

#include <stdio.h>

#include "common/base/error.h"
#include "common/format/string_list.h"

/* Whether a column plainly names the rows and does not measure them. */
bool name_is_identifier(const char *name, size_t column);

/* Returns where each of `names` is in `wanted`, for the caller to free, or NULL unless the two have
 * the same names. `wanted_from` names the other file in messages. */
size_t *names_match(const struct string_list *names, const struct string_list *wanted,
                    const char *wanted_from, struct error *error);

/* Writes one cell of a CSV header. */
void name_write(const char *name, FILE *stream);

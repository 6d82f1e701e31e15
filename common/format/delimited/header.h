/* Tells a title and a header from the first rows of delimited text. */
#pragma once

#include "common/format/delimited/sample.h"
#include "common/format/string_list.h"

/* How many of the first records are a title. */
size_t header_count_titles(const struct sample *sample);

/* Whether that record has the columns' names. Fails if it could be either. */
bool header_guess(const struct sample *sample, size_t candidate, bool *present,
                  struct error *error);

/* Both add the names of so many columns to an empty list. The first adds one more if the rows have
 * names with no cell above them. The second adds none unless the sample's comment is a header. */
void header_read(const struct sample *sample, size_t header, size_t columns,
                 struct string_list *names);
void header_read_comment(const struct sample *sample, size_t columns, struct string_list *names);

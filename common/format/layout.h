/* Works out from its first records how a delimited file is laid out: the separator, a title, the
 * header and the number of columns. */
#pragma once

#include "common/format/input.h"
#include "common/format/text.h"

#define LAYOUT_MAX_COLUMNS ((size_t)1 << 22)

struct layout {
    char separator;
    size_t columns;           /* 0 in a file without records */
    size_t most_cells;        /* in the first rows, with the empty ones after trailing separators */
    const char *title;        /* the first record, if it lies above the header, or NULL */
    const char *first_record; /* the header, or else the first row */
    struct string_list names; /* one for each column, or none; the caller frees them */
    bool header_guessed;
    struct span body;
};

bool layout_detect(struct layout *layout, const struct source *source,
                   const struct input_options *options, struct error *error);

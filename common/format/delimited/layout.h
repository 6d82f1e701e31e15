/* Works out from its first records how a delimited file is laid out: the separator, a title, the
 * header and the number of columns. */
#pragma once

#include "common/format/input.h"
#include "common/format/text.h"

#define LAYOUT_MAX_COLUMNS ((size_t)1 << 20)

struct layout {
    char separator;
    size_t columns;           /* 0 in text without rows */
    size_t most_cells;        /* in the first rows, with the empty ones after trailing separators */
    bool has_title;           /* there are records above the header */
    const char *first_record; /* the header, or else the first row */
    struct string_list names; /* one for each column, or none; the caller frees them */
    bool header_guessed;
    const char *body;
    bool starts_without_numbers; /* in the body's first row */
    bool has_row_names;          /* that row starts with a word */
    bool ends_with_number;       /* and has one in the last column */
};

/* Whether the text has all the records that layout_detect() would look at. */
bool layout_has_sample(struct span text);

/* A failure is about the `first_record`. */
bool layout_detect(struct layout *layout, struct span text, const struct input_options *options,
                   struct error *error);

/* Returns "FILE, line L: column N (NAME): " and the cause's message, for the caller to free. */
char *layout_describe_fault(const struct layout *layout, const char *file, size_t line,
                            size_t column, struct error *cause);

/* Parses text on all threads: a window of lines is cut into pieces, each is parsed into a pile of
 * its own, and the piles go to the reader in order.
 *
 * A piece is parsed as if a row began at its start. If the piece before ends with quotes that hold
 * a line break, that was wrong, and it is parsed again from the right place. */
#pragma once

#include "common/format/reader.h"

#define MOST_PIECES 256

struct piece {
    size_t index;     /* below MOST_PIECES, for a format's own state */
    struct span text; /* its rows are those that start here */
    const char *end;  /* and they may run on up to here */
    bool is_final;    /* nothing follows `end` */

    /* Filled by parsing. */
    struct pile pile;
    const char *stop;  /* where the next piece's rows start; before text.end if a row needs more */
    const char *fault; /* where `error` arose, or NULL */
    struct error error;
    size_t line_ends; /* before `stop`, unless there is a fault */

    size_t first_line, first_row; /* once it is joined; the row is among all the files' */
};

/* Of a place in a piece that has been joined. */
static inline size_t piece_line_of(const struct piece *piece, const char *at)
{
    return piece->first_line + text_count_line_ends((struct span){piece->text.begin, at});
}

struct piece_parser {
    void (*parse)(void *context, struct piece *piece);                     /* on any thread */
    bool (*join)(void *context, struct piece *piece, struct error *error); /* in order */
    void *context;
    size_t least_size; /* of a piece that is worth its upkeep */
};

/* Reads the rest of the source, whose window starts at that line. */
bool pieces_read(struct reader *reader, const struct piece_parser *parser, size_t line,
                 struct error *error);

/* Numbers to and from text: correctly rounded, fast, and the same in every locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NUMBER_MAX_LENGTH 24

#ifdef __cplusplus
extern "C" {
#endif

/* Both read the number that starts at `at`, and return its end, or NULL if there is none.
 * A real may come out as NaN or infinite. */
const char *number_parse_real(const char *at, const char *end, char decimal_mark, double *value);
const char *number_parse_whole(const char *at, const char *end, uint64_t *value);

/* Whether a number's mark could separate thousands, as in 1.500. */
bool number_may_be_grouped(const char *begin, const char *end, char mark);

/* What the way a number is written says about its column. */
enum number_shape {
    SHAPE_DECIMAL = 1 << 0,  /* 1.5 or 0.125: these are measurements, whatever else there is */
    SHAPE_GROUPED = 1 << 1,  /* 1.234 */
    SHAPE_ROUND = 1 << 2,    /* 1.500 */
    SHAPE_HUNDREDS = 1 << 3, /* 950, or more */
    SHAPE_SMALL = 1 << 4,    /* 12 */
    SHAPE_FILLER = 1 << 5,   /* 0 or -999, which programs write in any column */
    SHAPE_PADDED = 1 << 6,   /* 00123, with at least five digits */
};

enum number_shape number_shape(const char *begin, const char *end, double value);

/* Reads up to `most` finite reals, each followed by one separator or, the last, by a line end.
 * Stops before one whose shape would be news to its set in `shapes`. Returns how many, and moves
 * `*position` to the end of the last. */
size_t number_parse_run(const char **position, const char *end, char decimal_mark, char separator,
                        const uint8_t *shapes, double *values, size_t most);

/* Both write at most NUMBER_MAX_LENGTH bytes, with no terminator, and return their end. A real gets
 * the fewest digits that read back exactly. */
char *number_print_real(char *at, double value);
char *number_print_whole(char *at, int64_t value);

#ifdef __cplusplus
}
#endif

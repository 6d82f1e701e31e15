/* Numbers to and from text: correctly rounded, fast, and the same in every locale. */
#pragma once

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

/* Reads up to `most` finite reals, each followed by one separator or, the last, by a line end.
 * Returns how many, and moves `*position` to the end of the last. */
size_t number_parse_run(const char **position, const char *end, char decimal_mark, char separator,
                        double *values, size_t most);

/* Both write at most NUMBER_MAX_LENGTH bytes, with no terminator, and return their end. A real gets
 * the fewest digits that read back exactly. */
char *number_print_real(char *at, double value);
char *number_print_whole(char *at, int64_t value);

#ifdef __cplusplus
}
#endif

/* For suites that work with files: each test runs in an empty directory of its own. */
#pragma once

#include <stddef.h>
#include <string.h>

#include "common/format/input.h"
#include "tests/unit/suite.h"

#define ASSERT_CONTAINS(text, part) ck_assert_msg(strstr(text, part), "no '%s' in: %s", part, text)

/* Makes the directory and the pool before each test, and removes them after it. */
void scratch_attach(TCase *tests);

extern struct pool *scratch_pool;

void scratch_write(const char *path, const void *bytes, size_t size);
void scratch_write_text(const char *path, const char *text);

/* The file's bytes with a terminator, until the next call. `size` may be NULL. */
const char *scratch_contents(const char *path, size_t *size);

/* Reads paths separated by spaces, and asserts success. `options` may be NULL. The input lasts
 * until the test ends. */
struct input *scratch_read(const char *paths, const struct input_options *options);

/* Asserts that reading fails as bad input, with `words` in the message. */
void scratch_assert_refused(const char *paths, const char *words);
void scratch_assert_refused_with(const char *paths, const struct input_options *options,
                                 const char *words);

/* Asserts that the input's rows, as dense CSV, are `rows`. */
void scratch_assert_rows(const struct input *input, const char *rows);

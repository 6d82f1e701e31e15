/* Column names. Two names are the same if they differ only in case, or in the apostrophe with which
 * our CSV output keeps a spreadsheet from running one as a formula. */
#pragma once

#include <stdint.h>

#include "common/base/error.h"
#include "common/format/string_list.h"

#define NO_COLUMN UINT32_MAX

bool names_equal(const char *a, const char *b);

/* Returns where each of `names` is in `known`, or NO_COLUMN, for the caller to free. The nth of
 * several equal names meets the nth. */
uint32_t *names_match(const struct string_list *names, const struct string_list *known);

/* Finds the one of `count` columns that a name, or a number from 1, stands for. There may be no
 * `names`. */
bool names_find(const struct string_list *names, size_t count, const char *word, uint32_t *column,
                struct error *error);

/* Resolves the lists of --columns and --exclude, either of which may be NULL. Returns the `*chosen`
 * columns in the order asked, for the caller to free, or NULL. */
uint32_t *names_choose(const struct string_list *names, size_t count, const char *columns,
                       const char *exclude, size_t *chosen, struct error *error);

/* Whether a list, which may be NULL, has nothing but these names. */
bool names_suffice(const struct string_list *names, const char *list);

/* What a column without a name is called: "column 3" for column 2. The caller frees it. */
char *name_by_position(size_t column);

/* The reverse, or NO_COLUMN. */
uint32_t name_position(const char *name);

/* Puts "column N (NAME): " before the error's message, or without names "column N: ". Returns
 * false. */
bool names_blame(const struct string_list *names, size_t column, struct error *error);

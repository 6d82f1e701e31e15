/* The columns of a dense input's files, and what becomes of each. The first file with rows sets
 * their names and order.
 *
 * Whether a column is text depends on all rows of all files, and a pipe can be read only once. But
 * a column with a single fault, such as a word, ends either as text or as an error, so its values
 * are never needed. Its first fault is kept until the counts say which. */
#pragma once

#include "common/format/counters.h"
#include "common/format/input.h"
#include "common/format/meaning.h"
#include "common/format/names.h"

enum role {
    ROLE_OPEN, /* the counts will make it one of the next three */
    ROLE_NUMERIC,
    ROLE_TEXT,
    ROLE_EMPTY,
    ROLE_TIMESTAMP,
    ROLE_IDENTIFIER,
    ROLE_WEIGHTS,
    ROLE_EXCLUDED,
};

struct fault {
    size_t row; /* among all the files' */
    char *message;
};

struct column {
    enum role role;
    uint32_t place; /* in the rows that are kept, or NO_COLUMN */
    size_t numbers, words;
    uint32_t dress; /* that its numbers must have in every file, or 0; only for --formatted */
    struct fault fault;
    struct progression progression; /* in the delimited files that have ended */
};

/* Zeroed until columns_begin(). */
struct columns {
    struct column *all;
    size_t count;
    struct string_list names; /* one for each, or none */
    uint32_t id, weights;     /* or NO_COLUMN */
    size_t kept;              /* how many have a place */
    bool are_listed;          /* those wanted were named, so that no other matters */
    bool are_placed;
};

void columns_begin(struct columns *columns, const struct string_list *names, size_t count);

/* Returns the column for each of a file's own, or NO_COLUMN, for the caller to free. It goes by
 * name if both have names, and else by position. */
uint32_t *columns_match(const struct columns *columns, const struct string_list *names,
                        size_t count);

/* Refuses a file that does not match, in words that compare it with `first_file`. */
bool columns_check_match(const struct columns *columns, const struct string_list *names,
                         const uint32_t *match, size_t count, const char *first_file,
                         struct error *error);

/* For reading a file apart. The first returns `all` without counts and faults, for the caller to
 * free. The second tells whether such a copy has gained a fault or a dress that `columns` lacks. */
struct column *columns_copy_blank(const struct columns *columns);
bool columns_have_news(const struct columns *copy, const struct columns *columns);

/* By the name, unless the column was asked for. Where that is plain, numbers that could be dates
 * count as words. Where it is possible, they are faults. */
enum dating columns_dating(const struct columns *columns, size_t column);

/* Whether the cells of a file, with or without names, count towards the column's role. They do not
 * if that takes a name to tell dates by, since the file may be counted apart from the others. */
bool columns_heed(const struct columns *columns, size_t column, bool has_names);

/* Gives the open columns their roles, by the counts. */
void columns_judge(struct columns *columns);

/* The same, unless there are just the `wanted` number if all are taken as numeric. */
bool columns_judge_for(struct columns *columns, size_t wanted, struct error *error);

/* Places the columns that are numeric, or open and without a fault. Then clears counts and faults,
 * which were a sample's. */
void columns_place(struct columns *columns);

/* Takes the places from columns that turned out not to be numeric. Returns the old place of each
 * one left, for the caller to free. */
uint32_t *columns_close_ranks(struct columns *columns);

/* Fails with the earliest fault of a column that is known to need numbers. */
bool columns_check_faults(const struct columns *columns, struct error *error);

/* Refuses a column that counts on from file to file, through all the `rows` that were read. */
bool columns_check_counters(const struct columns *columns, size_t rows, struct error *error);

/* Tells the input its width, its columns' names, and those left out. */
void columns_report(const struct columns *columns, const struct input_options *options,
                    struct input *input);

/* Tells it their dresses, as far as they are known. */
void columns_report_dresses(const struct columns *columns, struct input *input);

void columns_free(struct columns *columns);

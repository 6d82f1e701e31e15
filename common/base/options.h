/* Command lines. Each option is declared once, in a table that drives the parsing, the checks and
 * the --help text. Every command also answers --help and --version.
 *
 * Texts and operands point into `argv` or the environment. Parsing uses getopt's globals, so it is
 * for one thread at a time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "common/base/error.h"

#define OPTIONS_MAX 64
#define OPTION_LIST_MAX 256

/* The values of an option that may be repeated. In the environment they are joined by colons. */
struct option_list {
    const char *items[OPTION_LIST_MAX];
    size_t count;
    char *storage; /* for the caller to free */
};

/* The first three fields are in the order in which a table reads best, padding or not.
 * NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding) */
struct option_spec {
    const char *name; /* without dashes; an entry with only `help` is a heading */
    char letter;      /* or 0 */
    const char *value_name;

    /* Where the value goes. Set exactly one: it gives the option its type, and what it points to
     * is the default. --help shows a default unless it is zero, NULL or out of range. */
    bool *flag;
    const char **text;
    struct option_list *list;
    uint64_t *whole;
    double *real;
    size_t *size;     /* bytes; K, M, G or T for powers of 1024, or % of memory_size() */
    unsigned *choice; /* an index into `choices`; may point to an enum */

    const char *const *choices; /* ends with NULL */
    double least, most;         /* a number's range; a `most` of 0 sets no upper limit */
    const char *environment;    /* read if the command line lacks the option; not for flags */
    bool required;
    const char *help;
};

struct command_line {
    const char *usage;    /* "lloyd fit DATA... -k K [options]" */
    const char *about;    /* printed before the options, or NULL */
    const char *examples; /* printed after them, or NULL */
    const struct option_spec *options;
    size_t option_count;
    bool takes_operands;

    /* Filled by options_parse(). */
    bool answered; /* --help or --version has been printed: exit with success */
    char **operands;
    size_t operand_count;
    bool given[OPTIONS_MAX];
};

/* Skips argv[0] and may reorder the rest. Fails with ERROR_INPUT. */
bool options_parse(struct command_line *line, int argc, char **argv, struct error *error);

/* Whether the command line or the environment set the option whose value goes to `target`. */
bool options_given(const struct command_line *line, const void *target);

void options_print_help(const struct command_line *line, FILE *stream);

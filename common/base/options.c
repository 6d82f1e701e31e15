#include "common/base/options.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"

#define HELP_COLUMN 24
#define LIST_SIZE 256

/* What getopt_long returns for a long option: above every letter. */
enum {
    CODE_HELP = 'h',
    CODE_VERSION = 256,
    CODE_FIRST_OPTION,
};

static const char *list_choices(const struct option_spec *spec, char list[LIST_SIZE])
{
    size_t used = 0;
    for (const char *const *choice = spec->choices; *choice && used < LIST_SIZE; choice++) {
        const char *joint = choice == spec->choices ? "" : choice[1] ? ", " : " or ";
        used += (size_t)snprintf(list + used, LIST_SIZE - used, "%s%s", joint, *choice);
    }
    return list;
}

static bool in_range(const struct option_spec *spec, double value)
{
    return value >= spec->least && (spec->most == 0 || value <= spec->most);
}

static bool check_range(const struct option_spec *spec, double value, const char *text,
                        struct error *error)
{
    if (in_range(spec, value))
        return true;
    if (spec->most == 0)
        return error_set(error, ERROR_INPUT, "must be at least %.15g, not %s", spec->least, text);
    return error_set(error, ERROR_INPUT, "must be from %.15g to %.15g, not %s", spec->least,
                     spec->most, text);
}

/* Returns what follows the digits, or NULL. strtoull alone would wrap a negative number. */
static const char *read_digits(const char *text, uint64_t *value)
{
    char *rest;
    errno = 0;
    *value = strtoull(text, &rest, 10);
    return isdigit((unsigned char)*text) && errno == 0 ? rest : NULL;
}

static bool set_whole(const struct option_spec *spec, const char *text, struct error *error)
{
    const char *rest = read_digits(text, spec->whole);
    if (!rest || *rest)
        return error_set(error, ERROR_INPUT, "'%s' is not a whole number from 0 to 2^64 - 1", text);
    return check_range(spec, (double)*spec->whole, text, error);
}

static bool set_real(const struct option_spec *spec, const char *text, struct error *error)
{
    char *rest;
    *spec->real = strtod(text, &rest);
    if (*rest || !isfinite(*spec->real))
        return error_set(error, ERROR_INPUT, "'%s' is not a finite number", text);
    return check_range(spec, *spec->real, text, error);
}

static bool set_size(const struct option_spec *spec, const char *text, struct error *error)
{
    static const char suffixes[] = "KMGT";
    uint64_t count, unit = 1;
    const char *rest = read_digits(text, &count);
    const char *suffix = rest && *rest ? strchr(suffixes, toupper((unsigned char)*rest)) : NULL;
    if (suffix) {
        unit <<= 10 * (suffix - suffixes + 1);
        rest++;
    } else if (rest && *rest == '%' && count <= 100) {
        unit = memory_size() / 100;
        rest++;
    }
    if (!rest || *rest || __builtin_mul_overflow(count, unit, spec->size))
        return error_set(error, ERROR_INPUT, "'%s' is not a size such as 512M, 4G or 40%%", text);
    return check_range(spec, (double)*spec->size, text, error);
}

static bool set_choice(const struct option_spec *spec, const char *text, struct error *error)
{
    for (unsigned i = 0; spec->choices[i]; i++) {
        if (strcmp(text, spec->choices[i]) == 0) {
            *spec->choice = i;
            return true;
        }
    }
    char list[LIST_SIZE];
    return error_set(error, ERROR_INPUT, "must be %s, not '%s'", list_choices(spec, list), text);
}

static bool add_item(struct option_list *list, const char *text, struct error *error)
{
    if (list->count == OPTION_LIST_MAX)
        return error_set(error, ERROR_INPUT, "takes at most %d values", OPTION_LIST_MAX);
    list->items[list->count++] = text;
    return true;
}

static bool split_items(struct option_list *list, const char *text, struct error *error)
{
    list->storage = alloc_printf("%s", text);
    for (char *rest = list->storage; rest;) {
        const char *item = strsep(&rest, ":");
        if (*item && !add_item(list, item, error))
            return false;
    }
    return true;
}

static bool set_value(const struct option_spec *spec, const char *text, struct error *error)
{
    if (spec->flag)
        return *spec->flag = true;
    /* In "--labels --json" the file was forgotten. */
    if (!*text || strncmp(text, "--", 2) == 0)
        return error_set(error, ERROR_INPUT, "needs a value");
    if (spec->whole)
        return set_whole(spec, text, error);
    if (spec->real)
        return set_real(spec, text, error);
    if (spec->size)
        return set_size(spec, text, error);
    if (spec->choice)
        return set_choice(spec, text, error);
    if (spec->list)
        return add_item(spec->list, text, error);
    *spec->text = text;
    return true;
}

static const struct option_spec *spec_for_code(const struct command_line *line, int code)
{
    if (code >= CODE_FIRST_OPTION)
        return &line->options[code - CODE_FIRST_OPTION];
    for (size_t i = 0; code && i < line->option_count; i++)
        if (line->options[i].letter == code)
            return &line->options[i];
    return NULL;
}

/* Names the option in the form in which it was typed. */
static bool blame(const struct command_line *line, int code, struct error *error)
{
    if (code < CODE_FIRST_OPTION)
        return error_prefix(error, "-%c", code);
    return error_prefix(error, "--%s", spec_for_code(line, code)->name);
}

static bool refuse_option(const struct command_line *line, const char *word, struct error *error)
{
    const struct option_spec *spec = spec_for_code(line, optopt);
    if (spec) {
        error_set(error, ERROR_INPUT, spec->flag ? "takes no value" : "needs a value");
        return blame(line, optopt, error);
    }
    if (optopt > 0 && optopt < CODE_VERSION && optopt != CODE_HELP)
        return error_set(error, ERROR_INPUT, "unknown option '-%c'; see --help", optopt);
    return error_set(error, ERROR_INPUT, "unknown option '%s'; see --help", word);
}

struct getopt_tables {
    char letters[2 * OPTIONS_MAX + 2];
    struct option names[OPTIONS_MAX + 3];
};

static struct getopt_tables tables_for_getopt(const struct command_line *line)
{
    struct getopt_tables tables = {
        .letters = {CODE_HELP},
        .names = {{.name = "help", .val = CODE_HELP}, {.name = "version", .val = CODE_VERSION}},
    };
    char *letter = tables.letters + 1;
    struct option *name = tables.names + 2;
    for (size_t i = 0; i < line->option_count; i++) {
        const struct option_spec *spec = &line->options[i];
        if (spec->name)
            *name++ = (struct option){.name = spec->name,
                                      .has_arg = spec->flag ? no_argument : required_argument,
                                      .val = CODE_FIRST_OPTION + (int)i};
        if (spec->letter)
            *letter++ = spec->letter;
        if (spec->letter && !spec->flag)
            *letter++ = ':';
    }
    return tables;
}

static bool fill_from_environment(struct command_line *line, struct error *error)
{
    for (size_t i = 0; i < line->option_count; i++) {
        const struct option_spec *spec = &line->options[i];
        if (line->given[i])
            continue;
        const char *text = spec->environment ? getenv(spec->environment) : NULL;
        line->given[i] = text && *text;
        if (line->given[i] &&
            !(spec->list ? split_items(spec->list, text, error) : set_value(spec, text, error)))
            return error_prefix(error, "%s", spec->environment);
        if (!line->given[i] && spec->required)
            return error_set(error, ERROR_INPUT, "--%s is required; see --help", spec->name);
    }
    return true;
}

bool options_parse(struct command_line *line, int argc, char **argv, struct error *error)
{
    assert(line->option_count <= OPTIONS_MAX);
    const struct getopt_tables tables = tables_for_getopt(line);
    optind = opterr = 0;
    for (int code; (code = getopt_long(argc, argv, tables.letters, tables.names, NULL)) != -1;) {
        if (code == CODE_HELP || code == CODE_VERSION) {
            if (code == CODE_HELP)
                options_print_help(line, stdout);
            else
                printf("%s %s\n", program_invocation_short_name, LLOYD_VERSION);
            return line->answered = true;
        }
        const struct option_spec *spec = spec_for_code(line, code);
        if (!spec)
            return refuse_option(line, argv[optind - 1], error);
        if (!set_value(spec, optarg, error))
            return blame(line, code, error);
        line->given[spec - line->options] = true;
    }
    line->operands = argv + optind;
    line->operand_count = (size_t)(argc - optind);
    if (line->operand_count && !line->takes_operands)
        return error_set(error, ERROR_INPUT, "unexpected argument '%s'; see --help", argv[optind]);
    return fill_from_environment(line, error);
}

bool options_given(const struct command_line *line, const void *target)
{
    for (size_t i = 0; i < line->option_count; i++) {
        const struct option_spec *spec = &line->options[i];
        if (target == spec->flag || target == spec->text || target == spec->whole ||
            target == spec->real || target == spec->size || target == spec->choice ||
            target == spec->list)
            return line->given[i];
    }
    return false;
}

static void print_default(const struct option_spec *spec, FILE *stream)
{
    if (spec->text && *spec->text)
        fprintf(stream, " (default %s)", *spec->text);
    else if (spec->whole && *spec->whole && in_range(spec, (double)*spec->whole))
        fprintf(stream, " (default %" PRIu64 ")", *spec->whole);
    else if (spec->real && *spec->real != 0 && in_range(spec, *spec->real))
        fprintf(stream, " (default %g)", *spec->real);
    else if (spec->size && *spec->size && in_range(spec, (double)*spec->size))
        fprintf(stream, " (default %zu)", *spec->size);
    else if (spec->choice)
        fprintf(stream, " (default %s)", spec->choices[*spec->choice]);
}

static void print_option(const struct option_spec *spec, bool with_default, FILE *stream)
{
    int width = spec->letter ? fprintf(stream, "  -%c, --%s", spec->letter, spec->name)
                             : fprintf(stream, "  --%s", spec->name);
    if (spec->value_name)
        width += fprintf(stream, " %s", spec->value_name);
    if (width + 2 > HELP_COLUMN) {
        fputc('\n', stream);
        width = 0;
    }
    fprintf(stream, "%*s%s", HELP_COLUMN - width, "", spec->help);
    char list[LIST_SIZE];
    if (spec->choice)
        fprintf(stream, ":\n%*s%s", HELP_COLUMN, "", list_choices(spec, list));
    if (with_default)
        print_default(spec, stream);
    if (spec->environment)
        fprintf(stream, " [$%s]", spec->environment);
    fputc('\n', stream);
}

void options_print_help(const struct command_line *line, FILE *stream)
{
    fprintf(stream, "Usage: %s\n", line->usage);
    if (line->about)
        fprintf(stream, "\n%s\n", line->about);
    if (line->option_count && line->options[0].name)
        fputs("\nOptions:\n", stream);
    for (size_t i = 0; i < line->option_count; i++) {
        if (line->options[i].name)
            print_option(&line->options[i], !line->given[i], stream);
        else
            fprintf(stream, "\n%s:\n", line->options[i].help);
    }
    fputc('\n', stream);
    print_option(&(struct option_spec){.name = "help", .letter = 'h', .help = "print this help"},
                 false, stream);
    print_option(&(struct option_spec){.name = "version", .help = "print the version"}, false,
                 stream);
    if (line->examples)
        fprintf(stream, "\nExamples:\n%s\n", line->examples);
}

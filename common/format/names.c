#include "common/format/names.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/format/delimited/record.h"

#define UNNAMED "column "
#define NAMES_SUGGESTED 8

static bool is_formula(const char *name)
{
    return *name && strchr("=+-@\t\r", *name);
}

static int compare_names(const char *a, const char *b)
{
    return strcasecmp(a + (*a == '\'' && is_formula(a + 1)), b + (*b == '\'' && is_formula(b + 1)));
}

bool names_equal(const char *a, const char *b)
{
    return compare_names(a, b) == 0;
}

/* Equal names keep their order, so that the nth of one file meets the nth of another. */
static int compare_places(const void *a, const void *b, void *context)
{
    char **names = context;
    const size_t first = *(const size_t *)a, second = *(const size_t *)b;
    const int order = compare_names(names[first], names[second]);
    return order ? order : COMPARE(first, second);
}

static size_t *sorted_places(const struct string_list *names)
{
    size_t *places = alloc_array(names->count, sizeof *places);
    for (size_t i = 0; i < names->count; i++)
        places[i] = i;
    qsort_r(places, names->count, sizeof *places, compare_places, names->items);
    return places;
}

uint32_t *names_match(const struct string_list *names, const struct string_list *known)
{
    size_t *ours = sorted_places(names), *theirs = sorted_places(known);
    uint32_t *places = alloc_array(names->count, sizeof *places);
    for (size_t our = 0, their = 0; our < names->count;) {
        const int order = their == known->count
                              ? -1
                              : compare_names(names->items[ours[our]], known->items[theirs[their]]);
        if (order <= 0)
            places[ours[our++]] = order ? NO_COLUMN : (uint32_t)theirs[their];
        their += order >= 0;
    }
    free(ours);
    free(theirs);
    return places;
}

char *name_by_position(size_t column)
{
    return alloc_printf(UNNAMED "%zu", column + 1);
}

/* Returns 0 unless the text is a number from 1. */
static uint64_t parse_position(struct span text)
{
    uint64_t number = 0;
    return number_parse_whole(text.begin, text.end, &number) == text.end ? number : 0;
}

uint32_t name_position(const char *name)
{
    if (!text_starts_with(span_of(name), UNNAMED))
        return NO_COLUMN;
    return (uint32_t)MIN(parse_position(span_of(name + strlen(UNNAMED))) - 1, NO_COLUMN);
}

/* --- The user's choice --- */

struct chooser {
    const struct string_list *names;
    size_t count;
    struct error *error;
};

/* Columns `first` to `last`, from 1. */
struct range {
    uint64_t first, last;
};

static bool refuse_name(const struct chooser *chooser, const char *name)
{
    const struct string_list *names = chooser->names;
    if (names->count == 0)
        return error_set(chooser->error, ERROR_INPUT,
                         "there is no header to find '%s' in; give a number from 1 to %zu", name,
                         chooser->count);
    char known[NAMES_SUGGESTED * (sizeof(struct excerpt) + 2)], *end = known;
    for (size_t c = 0; c < MIN(names->count, NAMES_SUGGESTED); c++)
        end = stpcpy(stpcpy(end, c ? ", " : ""), text_excerpt(span_of(names->items[c])).text);
    return error_set(
        chooser->error, ERROR_INPUT, "no column is called '%s'; there are %s%s%s", name, known,
        names->count > NAMES_SUGGESTED ? " and more" : "",
        text_is_ascii(span_of(name)) ? "" : " (a file that is not in UTF-8 needs --encoding)");
}

/* An exact spelling settles which of several is meant. Returns how many there are. */
static size_t find_name(const struct string_list *names, const char *name, uint64_t *number)
{
    size_t found = 0;
    for (int exact = 1; exact >= 0 && !found; exact--) {
        for (size_t c = 0; c < names->count; c++) {
            if ((exact ? strcmp : compare_names)(names->items[c], name) == 0) {
                found++;
                *number = c + 1;
            }
        }
    }
    return found;
}

/* "3", "2-5", or either after a '#'. Otherwise `first` is 0. */
static struct range parse_range(const char *word)
{
    const struct span text = span_of(word + (*word == '#'));
    const char *dash = strchr(text.begin, '-');
    const struct range range = {
        parse_position((struct span){text.begin, dash ? dash : text.end}),
        parse_position((struct span){dash ? dash + 1 : text.begin, text.end})};
    return range.first <= range.last ? range : (struct range){0};
}

/* A word in quotes is only ever a name. */
static bool resolve(const struct chooser *chooser, const char *word, bool quoted,
                    struct range *range)
{
    struct error *error = chooser->error;
    uint64_t named = 0;
    const size_t found = find_name(chooser->names, word, &named);
    *range = quoted ? (struct range){0} : parse_range(word);
    const bool in_range = range->first && range->last <= chooser->count;
    if (found > 1)
        return error_set(error, ERROR_INPUT, "%zu columns are called '%s'; give a number", found,
                         word);
    if (found && in_range && (range->first != named || range->last != named))
        return error_set(error, ERROR_INPUT,
                         "'%s' is both a name and a position; write '\"%s\"' for the name or '#%s' "
                         "for the position",
                         word, word, word);
    if (found)
        *range = (struct range){named, named};
    else if (!range->first)
        return refuse_name(chooser, word);
    return found || in_range ||
           error_set(error, ERROR_INPUT, "'%s' is beyond the last column, which is %zu", word,
                     chooser->count);
}

/* A list is one record of CSV, unless all of it is a name with commas in it. */
static struct record_reader read_list(const struct chooser *chooser, const char *list)
{
    const bool is_name = find_name(chooser->names, list, &(uint64_t){0}) > 0;
    return (struct record_reader){list, span_of(list).end, is_name ? '\0' : ',', .has_cell = true};
}

static bool take_range(const struct chooser *chooser, struct record_reader *list,
                       struct range *range)
{
    const bool quoted = *text_skip_blanks(list->at, list->end) == '"';
    char *word = record_take_name(list);
    const bool ok = resolve(chooser, word, quoted, range);
    free(word);
    return ok;
}

bool names_find(const struct string_list *names, size_t count, const char *word, uint32_t *column,
                struct error *error)
{
    const struct chooser chooser = {names, count, error};
    struct record_reader list = read_list(&chooser, word);
    struct range range;
    if (!take_range(&chooser, &list, &range))
        return false;
    *column = (uint32_t)range.first - 1;
    return (!list.has_cell && range.first == range.last) ||
           error_set(error, ERROR_INPUT, "'%s' is more than one column", word);
}

/* Adds the list's columns to `chosen`, if there is one, unless they are `taken`, and takes them. */
static bool take_list(const struct chooser *chooser, const char *text, bool *taken,
                      uint32_t *chosen, size_t *count)
{
    for (struct record_reader list = read_list(chooser, text); list.has_cell;) {
        struct range range;
        if (!take_range(chooser, &list, &range))
            return false;
        for (uint64_t c = range.first - 1; c < range.last; taken[c++] = true)
            if (chosen && !taken[c])
                chosen[(*count)++] = (uint32_t)c;
    }
    return true;
}

uint32_t *names_choose(const struct string_list *names, size_t count, const char *columns,
                       const char *exclude, size_t *chosen, struct error *error)
{
    const struct chooser chooser = {names, count, error};
    bool *taken = alloc_zeroed(count, sizeof *taken);
    uint32_t *order = alloc_array(count, sizeof *order);
    *chosen = 0;
    bool ok = !exclude || take_list(&chooser, exclude, taken, NULL, NULL) ||
              error_prefix(error, "--exclude");
    if (ok && columns)
        ok = take_list(&chooser, columns, taken, order, chosen) || error_prefix(error, "--columns");
    for (uint32_t c = 0; !columns && c < count; c++)
        if (!taken[c])
            order[(*chosen)++] = c;
    free(taken);
    if (ok && (*chosen || error_set(error, ERROR_INPUT, "--exclude leaves no column")))
        return order;
    free(order);
    return NULL;
}

bool names_suffice(const struct string_list *names, const char *list)
{
    const struct chooser without_numbers = {names, 0, &(struct error){0}};
    for (struct record_reader words = read_list(&without_numbers, list ? list : "");
         list && words.has_cell;)
        if (!take_range(&without_numbers, &words, &(struct range){0}))
            return false;
    return true;
}

bool names_blame(const struct string_list *names, size_t column, struct error *error)
{
    if (names->count)
        return error_prefix(error, "column %zu (%.60s)", column + 1, names->items[column]);
    return error_prefix(error, "column %zu", column + 1);
}

#include "common/format/roles.h"

#include <stdlib.h>

#include "common/format/meaning.h"

static bool assign_one(struct columns *columns, const char *option, const char *word,
                       enum role role, uint32_t *column, struct error *error)
{
    if (!word)
        return true;
    if (!names_find(&columns->names, columns->count, word, column, error))
        return error_prefix(error, "%s", option);
    columns->all[*column].role = role;
    return columns->id != columns->weights ||
           error_set(error, ERROR_INPUT, "--id and --weights name the same column");
}

static bool exclude(struct columns *columns, const char *list, struct error *error)
{
    size_t count = 0;
    uint32_t *others = names_choose(&columns->names, columns->count, NULL, list, &count, error);
    for (size_t c = 0, next = 0; others && c < columns->count; c++)
        if (next < count && others[next] == c)
            next++;
        else
            columns->all[c].role = ROLE_EXCLUDED;
    free(others);
    return others != NULL;
}

/* Takes over the list. */
static void list_columns(struct columns *columns, uint32_t *list, size_t count)
{
    columns->are_listed = true;
    for (size_t i = 0; i < count; i++)
        if (columns->all[list[i]].role == ROLE_OPEN)
            columns->all[list[i]] = (struct column){ROLE_NUMERIC, columns->kept++,
                                                    .dress = columns->all[list[i]].dress};
    free(list);
}

static size_t find_unmatched(const uint32_t *list, size_t count, size_t limit)
{
    size_t i = 0;
    while (i < count && list[i] < limit)
        i++;
    return i;
}

/* Names such as "column 3" were given to columns that were chosen from a file without a header. */
static bool list_wanted(struct columns *columns, const struct string_list *wanted,
                        struct error *error)
{
    uint32_t *list = names_match(wanted, &columns->names);
    const size_t missing = find_unmatched(list, wanted->count, columns->count);
    for (size_t i = 0; columns->names.count == 0 && i < wanted->count; i++)
        list[i] = name_position(wanted->items[i]);
    if (find_unmatched(list, wanted->count, columns->count) == wanted->count) {
        list_columns(columns, list, wanted->count);
        return true;
    }
    free(list);
    return name_position(wanted->items[missing]) != NO_COLUMN || columns->names.count == 0 ||
           error_set(error, ERROR_INPUT, "column '%s' is missing", wanted->items[missing]);
}

/* The id of a model that was fitted without a header is known only by its place. */
static void find_id_by_place(struct columns *columns, const char *asked)
{
    if (!asked || !columns->are_listed || columns->names.count || columns->id != NO_COLUMN)
        return;
    const uint32_t place = name_position(asked);
    if (place < columns->count && columns->all[place].role == ROLE_OPEN) {
        columns->all[place].role = ROLE_IDENTIFIER;
        columns->id = place;
    }
}

/* The first with the best claim is carried to the labels. */
enum claim {
    CLAIM_NONE,
    CLAIM_INDEX,
    CLAIM_NAMED,
    CLAIM_ASKED,
    CLAIM_SETTLED
};

static enum claim claim_of(const char *name, size_t column, const char *asked)
{
    if (asked && names_equal(name, asked))
        return CLAIM_ASKED;
    if (name_is_identifier(name))
        return CLAIM_NAMED;
    return name_is_index(name, column) ? CLAIM_INDEX : CLAIM_NONE;
}

static void find_identifiers(struct columns *columns, const char *asked)
{
    find_id_by_place(columns, asked);
    enum claim best = columns->id == NO_COLUMN ? CLAIM_NONE : CLAIM_SETTLED;
    for (uint32_t c = 0; c < columns->names.count; c++) {
        const enum claim claim = claim_of(columns->names.items[c], c, asked);
        if (columns->all[c].role != ROLE_OPEN || claim == CLAIM_NONE)
            continue;
        columns->all[c].role = ROLE_IDENTIFIER;
        if (claim > best) {
            best = claim;
            columns->id = c;
        }
    }
}

bool roles_assign(struct columns *columns, const struct input_options *options, struct error *error)
{
    if (!exclude(columns, options->exclude, error) ||
        !assign_one(columns, "--id", options->id, ROLE_IDENTIFIER, &columns->id, error) ||
        !assign_one(columns, "--weights", options->weights, ROLE_WEIGHTS, &columns->weights, error))
        return false;
    if (options->columns) {
        size_t count = 0;
        uint32_t *list =
            names_choose(&columns->names, columns->count, options->columns, NULL, &count, error);
        if (!list)
            return false;
        list_columns(columns, list, count);
    } else if (options->wanted.count && !list_wanted(columns, &options->wanted, error)) {
        return false;
    }
    find_identifiers(columns, options->wanted_id);
    for (size_t c = 0; c < columns->names.count; c++)
        if (columns_dating(columns, c) == DATING_CERTAIN)
            columns->all[c].role = ROLE_TIMESTAMP;
    for (size_t c = 0; columns->are_listed && c < columns->count; c++)
        if (columns->all[c].role == ROLE_OPEN ||
            (columns->all[c].role == ROLE_IDENTIFIER && c != columns->id))
            columns->all[c].role = ROLE_EXCLUDED;
    return true;
}

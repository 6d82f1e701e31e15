#include "common/format/columns.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/format/delimited/dress.h"

#define LEAST_NUMERIC_PERCENT 5

void columns_begin(struct columns *columns, const struct string_list *names, size_t count)
{
    *columns = (struct columns){.all = alloc_array(count, sizeof *columns->all),
                                .count = count,
                                .id = NO_COLUMN,
                                .weights = NO_COLUMN};
    for (size_t c = 0; c < count; c++)
        columns->all[c] = (struct column){.place = NO_COLUMN};
    for (size_t c = 0; c < names->count; c++)
        string_list_add(&columns->names, alloc_printf("%s", names->items[c]));
}

static struct column blank(const struct column *column)
{
    return (struct column){column->role, column->place, .dress = column->dress};
}

/* --- Later files --- */

uint32_t *columns_match(const struct columns *columns, const struct string_list *names,
                        size_t count)
{
    if (names->count && columns->names.count)
        return names_match(names, &columns->names);
    uint32_t *match = alloc_array(count, sizeof *match);
    for (uint32_t c = 0; c < count; c++)
        match[c] = c < columns->count ? c : NO_COLUMN;
    return match;
}

static bool check_none_missing(const struct columns *columns, const uint32_t *match, size_t count,
                               const char *first_file, struct error *error)
{
    bool *present = alloc_zeroed(columns->count, sizeof *present);
    for (size_t c = 0; c < count; c++)
        if (match[c] != NO_COLUMN)
            present[match[c]] = true;
    size_t c = 0;
    while (c < columns->count && (present[c] || columns->all[c].role == ROLE_EXCLUDED))
        c++;
    free(present);
    return c == columns->count || error_set(error, ERROR_INPUT, "column '%s' of %s is missing",
                                            columns->names.items[c], first_file);
}

bool columns_check_match(const struct columns *columns, const struct string_list *names,
                         const uint32_t *match, size_t count, const char *first_file,
                         struct error *error)
{
    if (names->count == 0)
        return count == columns->count ||
               error_set(error, ERROR_INPUT, "it has %zu columns, but %s has %zu", count,
                         first_file, columns->count);
    if (columns->names.count == 0)
        return error_set(error, ERROR_INPUT,
                         "it has a header, but %s has none; put a file with a header first",
                         first_file);
    if (!check_none_missing(columns, match, count, first_file, error))
        return false;
    for (size_t c = 0; c < count && !columns->are_listed; c++)
        if (match[c] == NO_COLUMN)
            return error_set(error, ERROR_INPUT,
                             "column '%s' is not in %s; choose those of both with --columns",
                             names->items[c], first_file);
    return true;
}

struct column *columns_copy_blank(const struct columns *columns)
{
    struct column *copy = alloc_array(columns->count, sizeof *copy);
    for (size_t c = 0; c < columns->count; c++)
        copy[c] = blank(&columns->all[c]);
    return copy;
}

bool columns_have_news(const struct columns *copy, const struct columns *columns)
{
    bool news = false;
    for (size_t c = 0; c < columns->count; c++)
        news |= (copy->all[c].fault.message && !columns->all[c].fault.message) ||
                (copy->all[c].dress && copy->all[c].dress != columns->all[c].dress);
    return news;
}

/* --- Roles that follow from the cells --- */

enum dating columns_dating(const struct columns *columns, size_t column)
{
    if (columns->all[column].role > ROLE_EMPTY || columns->are_listed || !columns->names.count)
        return DATING_NONE;
    return name_dating(columns->names.items[column]);
}

bool columns_heed(const struct columns *columns, size_t column, bool has_names)
{
    return has_names || columns_dating(columns, column) != DATING_PLAIN;
}

void columns_judge(struct columns *columns)
{
    for (struct column *column = columns->all; column < columns->all + columns->count; column++) {
        const size_t filled = column->numbers + column->words;
        if (column->role == ROLE_OPEN)
            column->role = filled == 0                                              ? ROLE_EMPTY
                           : 100 * column->numbers < LEAST_NUMERIC_PERCENT * filled ? ROLE_TEXT
                                                                                    : ROLE_NUMERIC;
    }
}

static size_t count_role(const struct columns *columns, enum role role)
{
    size_t count = 0;
    for (size_t c = 0; c < columns->count; c++)
        count += columns->all[c].role == role;
    return count;
}

bool columns_judge_for(struct columns *columns, size_t wanted, struct error *error)
{
    if (count_role(columns, ROLE_OPEN) == wanted)
        for (size_t c = 0; c < columns->count; c++)
            if (columns->all[c].role == ROLE_OPEN)
                columns->all[c].role = ROLE_NUMERIC;
    columns_judge(columns);
    const size_t numeric = count_role(columns, ROLE_NUMERIC);
    return numeric == wanted ||
           error_set(error, ERROR_INPUT,
                     "it has %zu columns of numbers, but %zu are expected; see --columns", numeric,
                     wanted);
}

void columns_place(struct columns *columns)
{
    for (struct column *column = columns->all; column < columns->all + columns->count; column++) {
        const bool may_be_numeric = column->role == ROLE_OPEN && !column->fault.message;
        if (column->place == NO_COLUMN && (column->role == ROLE_NUMERIC || may_be_numeric))
            column->place = columns->kept++;
        free(column->fault.message);
        *column = blank(column);
    }
    columns->are_placed = true;
}

/* Only open columns lose their places, and theirs are in the files' order. */
uint32_t *columns_close_ranks(struct columns *columns)
{
    uint32_t *picks = alloc_array(columns->kept, sizeof *picks);
    uint32_t lost = 0;
    for (struct column *column = columns->all; column < columns->all + columns->count; column++) {
        if (column->role == ROLE_NUMERIC) {
            picks[column->place - lost] = column->place;
            column->place -= lost;
        } else if (column->place != NO_COLUMN) {
            column->place = NO_COLUMN;
            lost++;
        }
    }
    columns->kept -= lost;
    return picks;
}

bool columns_check_faults(const struct columns *columns, struct error *error)
{
    const struct fault *first = NULL;
    for (const struct column *column = columns->all; column < columns->all + columns->count;
         column++)
        if ((column->role == ROLE_NUMERIC || column->role == ROLE_WEIGHTS) &&
            column->fault.message && (!first || column->fault.row < first->row))
            first = &column->fault;
    return !first || error_set(error, ERROR_INPUT, "%s", first->message);
}

bool columns_check_counters(const struct columns *columns, size_t rows, struct error *error)
{
    struct progression *all = alloc_array(columns->count, sizeof *all);
    for (size_t c = 0; c < columns->count; c++)
        all[c] = columns->all[c].progression;
    const bool may_be_data = columns->are_listed || counters_may_be_data(all, columns->count, rows);
    free(all);
    for (size_t c = 0; !may_be_data && c < MAX(columns->names.count, 1); c++) {
        const char *name = columns->names.count ? columns->names.items[c] : NULL;
        if (progression_counts(&columns->all[c].progression, rows) &&
            !counter_check(name, false, error))
            return names_blame(&columns->names, c, error);
    }
    return true;
}

/* --- The outcome --- */

static const char *reason_to_leave_out(const struct columns *columns, size_t column)
{
    static const char *const reasons[] = {[ROLE_OPEN] = "text",
                                          [ROLE_TEXT] = "text",
                                          [ROLE_EMPTY] = "empty",
                                          [ROLE_TIMESTAMP] = "date",
                                          [ROLE_WEIGHTS] = "weights",
                                          [ROLE_EXCLUDED] = "excluded",
                                          [ROLE_IDENTIFIER] = "identifier"};
    const enum role role = columns->all[column].role;
    return role != ROLE_EMPTY && columns_dating(columns, column) == DATING_PLAIN ? "date"
                                                                                 : reasons[role];
}

static char *copy_name(const struct columns *columns, size_t column)
{
    return columns->names.count && *columns->names.items[column]
               ? alloc_printf("%s", columns->names.items[column])
               : name_by_position(column);
}

void columns_report(const struct columns *columns, const struct input_options *options,
                    struct input *input)
{
    const bool named = columns->names.count || columns->are_listed || options->exclude ||
                       options->id || options->weights;
    input_free_names(input);
    input->columns = columns->kept;
    input->left_out = alloc_array(columns->count - columns->kept, sizeof *input->left_out);
    for (size_t c = 0; named && c < columns->kept; c++)
        string_list_add(&input->column_names, NULL);
    for (size_t c = 0; c < columns->count; c++) {
        const struct column *column = &columns->all[c];
        if (column->place == NO_COLUMN)
            input->left_out[input->left_out_count++] = (struct left_out_column){
                copy_name(columns, c), alloc_printf("%s", reason_to_leave_out(columns, c))};
        else if (named)
            input->column_names.items[column->place] =
                columns->names.count ? alloc_printf("%s", columns->names.items[c])
                                     : name_by_position(c);
    }
    if (columns->id != NO_COLUMN)
        input->id_name = columns->names.count && *columns->names.items[columns->id]
                             ? copy_name(columns, columns->id)
                         : columns->names.count ? alloc_printf("id")
                                                : name_by_position(columns->id);
}

void columns_report_dresses(const struct columns *columns, struct input *input)
{
    for (size_t c = 0; c < columns->count; c++) {
        const struct column *column = &columns->all[c];
        if (column->place == NO_COLUMN || column->dress <= DRESS_NONE)
            continue;
        if (!input->dresses)
            input->dresses = alloc_zeroed(columns->kept, sizeof *input->dresses);
        input->dresses[column->place] = column->dress;
    }
}

void columns_free(struct columns *columns)
{
    for (size_t c = 0; c < columns->count; c++)
        free(columns->all[c].fault.message);
    free(columns->all);
    string_list_free(&columns->names);
    *columns = (struct columns){0};
}

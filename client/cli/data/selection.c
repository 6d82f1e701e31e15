#include "client/cli/data/selection.h"

#include <stdlib.h>
#include <string.h>

#include "client/cli/text/words.h"
#include "common/base/alloc.h"
#include "common/format/names.h"
#include "common/wire/wire.h"

/* With no list, the workers read the rows as they lie, which is faster. */
static void set_columns(Lloyd__View *view, uint32_t *columns, size_t count, size_t all)
{
    bool unchanged = count == all;
    for (size_t c = 0; c < count; c++)
        unchanged &= columns[c] == c;
    view->columns = columns;
    view->n_columns = unchanged ? 0 : count;
}

static size_t drop_column(uint32_t *columns, size_t count, uint32_t unwanted)
{
    size_t kept = 0;
    for (size_t c = 0; c < count; c++)
        if (columns[c] != unwanted)
            columns[kept++] = columns[c];
    return kept;
}

bool selection_choose(Lloyd__View *view, const struct input *dataset,
                      const struct reading_options *options, struct arena *arena,
                      struct error *error)
{
    const struct string_list *names = &dataset->column_names;
    const char *weights = wire_read_text(arena, options->reading.weights);
    if (!options->columns && !options->exclude && !*weights)
        return true;
    if (dataset->sparse)
        return error_set(error, ERROR_INPUT,
                         "--columns, --exclude and --weights cannot pick from sparse rows");
    uint32_t weights_column = NO_COLUMN;
    if (*weights && !names_find(names, dataset->columns, weights, &weights_column, error))
        return error_prefix(error, "--weights");
    size_t count = 0;
    uint32_t *columns =
        names_choose(names, dataset->columns, options->columns, options->exclude, &count, error);
    if (!columns)
        return false;
    count = drop_column(arena_adopt(arena, columns), count, weights_column);
    if (dataset->left_out_count &&
        !(names_suffice(names, options->columns) && names_suffice(names, options->exclude) &&
          names_suffice(names, *weights ? weights : NULL)))
        return error_set(error, ERROR_INPUT,
                         "give columns by name, such as '%s': some were left out when the dataset "
                         "was added, so its numbers are not the files'",
                         names->count ? names->items[0] : "column 1");
    view->weights_column = *weights ? weights_column + 1 : 0;
    set_columns(view, columns, count, dataset->columns);
    return count || error_set(error, ERROR_INPUT, "no columns are left to cluster");
}

static uint32_t column_at(const Lloyd__View *view, size_t position)
{
    return view->n_columns ? view->columns[position] : (uint32_t)position;
}

static char *name_of(const struct input *data, size_t column, struct arena *arena)
{
    return data->column_names.count ? data->column_names.items[column]
                                    : arena_adopt(arena, name_by_position(column));
}

/* The list borrows. */
static struct string_list names_in_view(const struct input *data, const Lloyd__View *view,
                                        struct arena *arena)
{
    struct string_list names = {.count = view->n_columns ? view->n_columns : data->columns};
    names.items = arena_alloc(arena, names.count, sizeof *names.items);
    for (size_t c = 0; c < names.count; c++)
        names.items[c] = name_of(data, column_at(view, c), arena);
    return names;
}

static bool are_real_names(const struct string_list *names)
{
    return names->count && name_position(*names->items) == NO_COLUMN;
}

/* Columns that the user lists may have other names than the model's, but not each other's. */
static bool stand_in_order(const uint32_t *match, size_t count)
{
    bool in_order = true;
    for (size_t c = 0; c < count; c++)
        in_order &= match[c] == c || match[c] == NO_COLUMN;
    return in_order;
}

bool selection_match(Lloyd__View *view, const struct input *data, const struct model *model,
                     const struct reading_options *options, struct arena *arena,
                     struct error *error)
{
    if (data->sparse)
        return true;
    const struct string_list *wanted = &model->column_names;
    const struct string_list offered = names_in_view(data, view, arena);
    uint32_t *match = arena_adopt(arena, names_match(wanted, &offered));
    size_t found = 0;
    while (found < wanted->count && match[found] != NO_COLUMN)
        found++;
    if (wanted->count && found == wanted->count) {
        for (size_t c = 0; c < found; c++)
            match[c] = column_at(view, match[c]);
        set_columns(view, match, found, data->columns);
        return true;
    }
    const bool as_many = offered.count == model->centroids.columns;
    if (are_real_names(wanted) && are_real_names(&offered))
        return (options->columns && as_many && stand_in_order(match, wanted->count)) ||
               error_set(error, ERROR_INPUT, "column '%s' of %s is missing from the data%s",
                         wanted->items[found], model->name,
                         view->n_columns || options->columns ? ", or was not chosen" : "");
    return as_many ||
           error_set(error, ERROR_INPUT,
                     "the data has %zu column%s, but %s has %zu, and there are no names "
                     "to match them by: see --columns",
                     offered.count, plural(offered.count), model->name, model->centroids.columns);
}

bool selection_check_dresses(const Lloyd__View *view, const struct input *data,
                             const struct model *model, struct arena *arena, struct error *error)
{
    for (size_t c = 0; data->dresses && c < model->stored->n_dresses; c++) {
        const uint32_t fitted = model->stored->dresses[c], read = data->dresses[column_at(view, c)];
        if (fitted && read && fitted != read)
            return error_set(
                error, ERROR_INPUT,
                "'%s' has another currency, unit or percent sign than %s was fitted to",
                name_of(data, column_at(view, c), arena), model->name);
    }
    return true;
}

struct input selection_outline(const struct input *data, const Lloyd__View *view,
                               const char *reason, struct arena *arena)
{
    const size_t chosen = view->n_columns, candidates = chosen ? data->columns : 0;
    struct input outline = *data;
    outline.left_out =
        arena_alloc(arena, data->left_out_count + candidates, sizeof *outline.left_out);
    for (size_t i = 0; i < data->left_out_count; i++) {
        outline.left_out[i] = data->left_out[i];
        if (strcmp(data->left_out[i].reason, "excluded") == 0)
            outline.left_out[i].reason = (char *)reason;
    }
    if (!chosen)
        return outline;
    outline.columns = chosen;
    outline.column_names = names_in_view(data, view, arena);
    bool *used = arena_alloc(arena, data->columns, sizeof *used);
    outline.dresses = data->dresses ? arena_alloc(arena, chosen, sizeof *data->dresses) : NULL;
    for (size_t c = 0; c < chosen; c++) {
        used[view->columns[c]] = true;
        if (data->dresses)
            outline.dresses[c] = data->dresses[view->columns[c]];
    }
    for (size_t c = 0; c < data->columns; c++)
        if (!used[c])
            outline.left_out[outline.left_out_count++] = (struct left_out_column){
                name_of(data, c, arena),
                c + 1 == view->weights_column ? "weights" : (char *)reason};
    return outline;
}

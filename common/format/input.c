#include "common/format/input.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/format/names.h"
#include "common/format/sparse/sparse.h"

bool separator_is_usable(char separator)
{
    return !isalnum((unsigned char)separator) && !strchr(".+-\"#\r\n", separator);
}

static bool blame_file(const struct input *input, const struct input_file *file, size_t row,
                       size_t column, struct error *error)
{
    const struct string_list *names = &input->column_names;
    if (column == SIZE_MAX)
        return error_prefix(error, "%s, row %zu", file->name, row + 1);
    if (input->sparse && file->format != FORMAT_NPZ)
        return error_prefix(error, "%s, row %zu, index %zu", file->name, row + 1,
                            column + input->index_base);
    if (column >= names->count)
        return error_prefix(error, "%s, row %zu, %scolumn %zu", file->name, row + 1,
                            input->left_out_count ? "numeric " : "", column + 1);
    if (name_position(names->items[column]) != NO_COLUMN)
        return error_prefix(error, "%s, row %zu, %s", file->name, row + 1, names->items[column]);
    return error_prefix(error, "%s, row %zu, column '%s'", file->name, row + 1,
                        names->items[column]);
}

bool input_blame(const struct input *input, size_t row, size_t column, struct error *error)
{
    for (size_t i = 0; i < input->file_count; row -= input->files[i++].rows)
        if (row < input->files[i].rows)
            return blame_file(input, &input->files[i], row, column, error);
    return false;
}

/* Returns names_match() if it finds them all, else NULL. */
static uint32_t *find_all(const struct input *these, const struct input *among, struct error *error)
{
    uint32_t *places = names_match(&these->column_names, &among->column_names);
    for (size_t c = 0; c < these->column_names.count; c++) {
        if (places[c] == NO_COLUMN) {
            error_set(error, ERROR_INPUT, "column '%s' of %s is not in %s",
                      these->column_names.items[c], these->files->name, among->files->name);
            free(places);
            return NULL;
        }
    }
    return places;
}

static bool align_names(struct input *input, const struct input *model, struct error *error)
{
    uint32_t *picks = find_all(model, input, error);
    uint32_t *reverse = picks ? find_all(input, model, error) : NULL;
    for (size_t p = 0; reverse && p < input->part_count; p++) {
        pile_pick_columns(&input->piles[p], picks, input->columns);
        input->parts[p] = input->piles[p].table;
    }
    for (size_t c = 0; reverse && c < input->columns; c++) {
        free(input->column_names.items[c]);
        input->column_names.items[c] = alloc_printf("%s", model->column_names.items[c]);
    }
    free(picks);
    free(reverse);
    return reverse != NULL;
}

static bool align_indices(struct input *input, const struct input *model, struct error *error)
{
    const bool is_libsvm = input->files->format == FORMAT_LIBSVM;
    const int shift = is_libsvm ? (int)input->index_base - (int)model->index_base : 0;
    if (shift < 0)
        return error_set(error, ERROR_INPUT, "%s has index 0, but the indices of %s start at 1",
                         input->files->name, model->files->name);
    input->index_base = model->index_base;
    input->columns = MAX(input->columns + shift, model->columns);
    for (size_t p = 0; p < input->part_count; p++)
        sparse_frame(&input->parts[p], shift, input->columns);
    return true;
}

bool input_align(struct input *input, const struct input *model, struct error *error)
{
    if (input->sparse && model->sparse)
        return align_indices(input, model, error);
    return !input->column_names.count || !model->column_names.count ||
           align_names(input, model, error);
}

void input_free_names(struct input *input)
{
    for (size_t i = 0; i < input->left_out_count; i++) {
        free(input->left_out[i].name);
        free(input->left_out[i].reason);
    }
    free(input->left_out);
    free(input->id_name);
    string_list_free(&input->column_names);
    input->left_out = NULL;
    input->left_out_count = 0;
    input->id_name = NULL;
}

void input_free(struct input *input)
{
    for (struct input_file *file = input->files; input->file_count--; file++)
        if (file->mapping.begin)
            munmap((void *)file->mapping.begin, span_size(file->mapping));
    for (size_t p = 0; input->piles && p < input->part_count; p++)
        pile_free(&input->piles[p]);
    if (input->weights)
        input_free(input->weights);
    input_free_names(input);
    free(input->dresses);
    free(input->weights);
    free(input->files);
    free(input->piles);
    free(input->parts);
    string_list_free(&input->paths);
    string_list_free(&input->warnings);
    *input = (struct input){0};
}

#include "client/cli/data/outline.h"

#include <inttypes.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/format/paths.h"
#include "common/wire/tables.h"

static char *copy_text(ProtobufCBinaryData text)
{
    return alloc_printf("%.*s", (int)text.len, text.len ? (const char *)text.data : "");
}

/* Takes over the path. */
static void add_file(struct input *outline, char *path, uint64_t rows)
{
    string_list_add(&outline->paths, path);
    outline->files[outline->file_count++] =
        (struct input_file){.name = path_is_standard(path) ? "standard input" : path, .rows = rows};
}

static void add_columns(struct input *outline, const Lloyd__Schema *schema)
{
    for (size_t c = 0; schema->n_column_names == outline->columns && c < outline->columns; c++)
        string_list_add(&outline->column_names, copy_text(schema->column_names[c]));
    outline->left_out = alloc_array(schema->n_left_out, sizeof *outline->left_out);
    for (size_t c = 0; c < schema->n_left_out; c++)
        outline->left_out[outline->left_out_count++] = (struct left_out_column){
            copy_text(schema->left_out[c]->name), alloc_printf("%s", schema->left_out[c]->reason)};
    if (schema->n_dresses == outline->columns)
        outline->dresses = alloc_copy(schema->dresses, outline->columns, sizeof *schema->dresses);
    outline->points_group = schema->points_group;
    outline->id_name = schema->id_name.len ? copy_text(schema->id_name) : NULL;
}

bool outline_dataset(struct input *outline, const Lloyd__Shape *wire, const Lloyd__Schema *schema,
                     struct error *error)
{
    static const Lloyd__Schema unknown = LLOYD__SCHEMA__INIT;
    static uint64_t no_offsets[1];
    schema = schema ? schema : &unknown;
    struct shape shape;
    if (!wire_read_data_shape(wire, &shape, error))
        return false;
    *outline = (struct input){
        .rows = shape.rows,
        .columns = shape.columns,
        .sparse = shape.sparse,
        .missing = (enum missing_rule)schema->missing,
        .index_base = !schema->counts_from_zero,
        .files = alloc_zeroed(MAX(schema->n_sources, 1), sizeof *outline->files),
    };
    add_columns(outline, schema);
    for (size_t w = 0; w < schema->n_warnings; w++)
        string_list_add(&outline->warnings, copy_text(schema->warnings[w]));
    for (size_t s = 0; s < schema->n_sources; s++)
        add_file(outline, copy_text(schema->sources[s]->path), schema->sources[s]->rows);
    if (schema->n_sources == 0)
        add_file(outline, alloc_printf("the dataset"), shape.rows);
    outline->parts = alloc_zeroed(1, sizeof *outline->parts);
    *outline->parts = table_over(shape.type, shape.rows, shape.columns, NULL);
    outline->parts->offsets = shape.sparse ? no_offsets : NULL;
    return true;
}

void outline_blame(const struct input *input, uint64_t first_row,
                   const Lloyd__Failure__Place *place, struct error *error)
{
    if (!place->in_start)
        input_blame(input, first_row + place->row, place->column, error);
    else if (place->column == UINT64_MAX)
        error_prefix(error, "the starting centres: row %" PRIu64, place->row + 1);
    else
        error_prefix(error, "the starting centres: row %" PRIu64 ", column %" PRIu64,
                     place->row + 1, place->column + 1);
}

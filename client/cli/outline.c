#include "client/cli/outline.h"

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/format/paths.h"
#include "common/wire/tables.h"

static char *copy_text(ProtobufCBinaryData text)
{
    return alloc_printf("%.*s", (int)text.len, text.len ? (const char *)text.data : "");
}

/* Takes over the path. */
static void add_file(struct input *outline, char *path, struct shape shape, uint64_t rows)
{
    static uint64_t no_offsets[1];
    string_list_add(&outline->paths, path);
    outline->files[outline->file_count++] = (struct input_file){
        .source.name = path_is_standard(path) ? "standard input" : path,
        .table = {.type = shape.type,
                  .rows = rows,
                  .columns = shape.columns,
                  .offsets = shape.sparse ? no_offsets : NULL},
    };
}

bool outline_dataset(struct input *outline, const Lloyd__Shape *wire, const Lloyd__Schema *schema,
                     struct error *error)
{
    static const Lloyd__Schema unknown = LLOYD__SCHEMA__INIT;
    schema = schema ? schema : &unknown;
    struct shape shape;
    if (!wire_read_data_shape(wire, &shape, error))
        return false;
    *outline = (struct input){
        .rows = shape.rows,
        .columns = shape.columns,
        .index_base = !schema->counts_from_zero,
        .files = alloc_zeroed(MAX(schema->n_sources, 1), sizeof *outline->files),
    };
    for (size_t c = 0; schema->n_column_names == shape.columns && c < shape.columns; c++)
        string_list_add(&outline->column_names, copy_text(schema->column_names[c]));
    for (size_t s = 0; s < schema->n_sources; s++)
        add_file(outline, copy_text(schema->sources[s]->path), shape, schema->sources[s]->rows);
    if (schema->n_sources == 0)
        add_file(outline, alloc_printf("the dataset"), shape, shape.rows);
    outline->parts = alloc_copy(&outline->files->table, 1, sizeof *outline->parts);
    return true;
}

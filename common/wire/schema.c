#include "common/wire/schema.h"

_Static_assert((int)LLOYD__READING__FORMAT__LIBSVM == FORMAT_LIBSVM &&
                   (int)LLOYD__READING__HEADER__ABSENT == HEADER_ABSENT,
               "the enums go on the wire as they are");

bool schema_read_input(struct input *input, const char *const *paths, size_t count,
                       const Lloyd__Reading *reading, struct pool *pool, struct error *error)
{
    const Lloyd__Reading defaults = LLOYD__READING__INIT;
    reading = reading ? reading : &defaults;
    if ((unsigned)reading->format > FORMAT_LIBSVM || (unsigned)reading->header > HEADER_ABSENT)
        return error_set(error, ERROR_INPUT, "that way of reading files is not known here");
    const struct input_options options = {(enum input_format)reading->format,
                                          (char)reading->delimiter,
                                          (enum header_rule)reading->header};
    const enum value_type type =
        reading->precision == LLOYD__READING__PRECISION__FLOAT ? VALUE_F32 : VALUE_F64;
    return input_read(input, paths, count, &options, pool, error) &&
           (reading->precision == LLOYD__READING__PRECISION__AS_STORED ||
            input_convert(input, type, error));
}

Lloyd__Schema *schema_of_input(const struct input *input, struct arena *arena)
{
    Lloyd__Schema *schema = wire_new(arena, &lloyd__schema__descriptor);
    schema->counts_from_zero = table_is_sparse(input->parts) && input->index_base == 0;
    schema->n_column_names = input->column_names.count;
    schema->column_names = arena_alloc(arena, schema->n_column_names, sizeof *schema->column_names);
    for (size_t c = 0; c < schema->n_column_names; c++)
        schema->column_names[c] = wire_text(input->column_names.items[c]);
    schema->n_left_out = input->left_out_count;
    schema->left_out = arena_alloc(arena, schema->n_left_out, sizeof *schema->left_out);
    for (size_t c = 0; c < schema->n_left_out; c++)
        schema->left_out[c] = wire_text(input->left_out[c].name);
    schema->n_sources = input->file_count;
    schema->sources = arena_alloc(arena, input->file_count, sizeof(Lloyd__Schema__Source *));
    for (size_t f = 0; f < input->file_count; f++) {
        schema->sources[f] = wire_new(arena, &lloyd__schema__source__descriptor);
        schema->sources[f]->path = wire_text(input->paths.items[f]);
        schema->sources[f]->rows = input->files[f].table.rows;
    }
    return schema;
}

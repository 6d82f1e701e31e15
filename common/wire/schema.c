#include "common/wire/schema.h"

#include "common/base/numbers.h"

#define MOST_WARNINGS 16

_Static_assert((int)LLOYD__READING__FORMAT__ONEDAL_CSR == FORMAT_ONEDAL_CSR &&
                   (int)LLOYD__READING__HEADER__ABSENT == HEADER_ABSENT &&
                   (int)LLOYD__READING__PRECISION__DOUBLE == PRECISION_DOUBLE &&
                   (int)LLOYD__VIEW__MISSING__MEAN == MISSING_MEAN,
               "the enums go on the wire as they are");

static const char *read_optional(struct arena *arena, ProtobufCBinaryData text)
{
    return text.len ? wire_read_text(arena, text) : NULL;
}

bool schema_read_options(const Lloyd__Reading *reading, struct input_options *options,
                         struct arena *arena, struct error *error)
{
    static const char decimal_marks[] = {0, '.', ','};
    static const Lloyd__Reading defaults = LLOYD__READING__INIT;
    reading = reading ? reading : &defaults;
    if ((unsigned)reading->format > FORMAT_ONEDAL_CSR ||
        (unsigned)reading->header > HEADER_ABSENT ||
        (unsigned)reading->precision > PRECISION_DOUBLE ||
        (unsigned)reading->missing > MISSING_MEAN || (unsigned)reading->totals > TOTALS_SKIP ||
        (unsigned)reading->decimal >= sizeof decimal_marks ||
        (reading->delimiter && !separator_is_usable((char)reading->delimiter)))
        return error_set(error, ERROR_INPUT, "that way of reading files is not known here");
    *options = (struct input_options){
        .format = (enum input_format)reading->format,
        .encoding = *reading->encoding ? reading->encoding : NULL,
        .separator = (char)reading->delimiter,
        .decimal_mark = decimal_marks[reading->decimal],
        .header = (enum header_rule)reading->header,
        .totals = (enum totals_rule)reading->totals,
        .formatted = reading->formatted,
        .columns = read_optional(arena, reading->columns),
        .exclude = read_optional(arena, reading->exclude),
        .id = read_optional(arena, reading->id),
        .weights = read_optional(arena, reading->weights),
        .weights_file = read_optional(arena, reading->weights_file),
        .missing = (enum missing_rule)reading->missing,
        .precision = (enum precision)reading->precision,
        .wanted.count = reading->n_wanted_columns,
        .wanted.items = arena_alloc(arena, reading->n_wanted_columns, sizeof(char *)),
        .wanted_id = read_optional(arena, reading->wanted_id),
    };
    for (size_t c = 0; c < reading->n_wanted_columns; c++)
        options->wanted.items[c] = wire_read_text(arena, reading->wanted_columns[c]);
    return true;
}

ProtobufCBinaryData *schema_texts(struct arena *arena, const struct string_list *list,
                                  size_t *count)
{
    ProtobufCBinaryData *texts = arena_alloc(arena, *count = list->count, sizeof *texts);
    for (size_t i = 0; i < list->count; i++)
        texts[i] = wire_text(list->items[i]);
    return texts;
}

Lloyd__Schema *schema_of_input(const struct input *input, struct arena *arena)
{
    Lloyd__Schema *schema = wire_new(arena, &lloyd__schema__descriptor);
    schema->counts_from_zero = input->sparse && input->index_base == 0;
    schema->missing = (Lloyd__View__Missing)input->missing;
    schema->points_group = input->points_group;
    schema->dresses = input->dresses;
    schema->n_dresses = input->dresses ? input->columns : 0;
    schema->id_name = wire_text(input->id_name ? input->id_name : "");
    schema->column_names = schema_texts(arena, &input->column_names, &schema->n_column_names);
    schema->warnings = schema_texts(arena, &input->warnings, &schema->n_warnings);
    schema->n_warnings = MIN(schema->n_warnings, MOST_WARNINGS);
    schema->n_left_out = input->left_out_count;
    schema->left_out = arena_alloc(arena, schema->n_left_out, sizeof(Lloyd__Schema__LeftOut *));
    for (size_t c = 0; c < schema->n_left_out; c++) {
        schema->left_out[c] = wire_new(arena, &lloyd__schema__left_out__descriptor);
        schema->left_out[c]->name = wire_text(input->left_out[c].name);
        schema->left_out[c]->reason = input->left_out[c].reason;
    }
    schema->n_sources = input->file_count;
    schema->sources = arena_alloc(arena, input->file_count, sizeof(Lloyd__Schema__Source *));
    for (size_t f = 0; f < input->file_count; f++) {
        schema->sources[f] = wire_new(arena, &lloyd__schema__source__descriptor);
        schema->sources[f]->path = wire_text(input->paths.items[f]);
        schema->sources[f]->rows = input->files[f].rows;
    }
    return schema;
}

Lloyd__Census *schema_of_census(const struct census *census, struct arena *arena)
{
    const struct columns *columns = &census->columns;
    Lloyd__Census *wire = wire_new(arena, &lloyd__census__descriptor);
    wire->first_file = wire_text(census->first_file ? census->first_file : "");
    wire->format = (Lloyd__Reading__Format)census->format;
    wire->type = (Lloyd__ValueType)census->type;
    wire->rows = census->rows;
    wire->index_end = census->index_end;
    wire->has_index_zero = census->has_index_zero;
    wire->names = schema_texts(arena, &columns->names, &wire->n_names);
    wire->n_numbers = wire->n_words = wire->n_dresses = columns->count;
    wire->numbers = arena_alloc(arena, columns->count, sizeof *wire->numbers);
    wire->words = arena_alloc(arena, columns->count, sizeof *wire->words);
    wire->dresses = arena_alloc(arena, columns->count, sizeof *wire->dresses);
    for (size_t c = 0; c < columns->count; c++) {
        wire->numbers[c] = columns->all[c].numbers;
        wire->words[c] = columns->all[c].words;
        wire->dresses[c] = columns->all[c].dress;
    }
    return wire;
}

static bool is_sound(const Lloyd__Census *wire)
{
    const bool sparse = format_is_sparse((enum input_format)wire->format);
    return wire->first_file.len && (unsigned)wire->format <= FORMAT_ONEDAL_CSR &&
           value_suits_data((enum value_type)wire->type, sparse) &&
           (wire->n_numbers == 0) == sparse && wire->n_words == wire->n_numbers &&
           wire->n_dresses == wire->n_numbers &&
           (wire->n_names == 0 || wire->n_names == wire->n_numbers);
}

bool schema_add_census(struct census *census, const Lloyd__Census *next, struct error *error)
{
    if (!is_sound(next))
        return error_set(error, ERROR_FAILED, "a worker's census of its files is malformed");
    struct arena arena = {0};
    struct string_list names = {arena_alloc(&arena, next->n_names, sizeof(char *)), .count = 0};
    for (; names.count < next->n_names; names.count++)
        names.items[names.count] = wire_read_text(&arena, next->names[names.count]);
    struct census part = {.first_file = wire_read_text(&arena, next->first_file),
                          .format = (enum input_format)next->format,
                          .type = (enum value_type)next->type,
                          .rows = next->rows,
                          .index_end = next->index_end,
                          .has_index_zero = next->has_index_zero};
    columns_begin(&part.columns, &names, next->n_numbers);
    for (size_t c = 0; c < next->n_numbers; c++) {
        part.columns.all[c].numbers = next->numbers[c];
        part.columns.all[c].words = next->words[c];
        part.columns.all[c].dress = next->dresses[c];
    }
    const bool ok = census_add(census, &part, error);
    columns_free(&part.columns);
    arena_free(&arena);
    return ok;
}

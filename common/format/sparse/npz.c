/* CSR is taken as it is. CSC and COO are sorted into rows. As in SciPy, repeated entries add up.
 *
 * A member can be inflated only by one thread, so the members are shared out among *lanes*. In a
 * large file, each lane goes through the archive by itself and skips the others' members. */
#include "common/format/array/npy.h"
#include "common/format/formats.h"
#include "common/format/packed/unpack.h"
#include "common/format/sparse/matrix.h"

#define BLOCK_SIZE (4 * SOURCE_BLOCK)
#define LONGEST_FORMAT 16                 /* bytes of "csr", even in UTF-32 */
#define MOST_EMPTY_ROWS ((size_t)1 << 22) /* they take memory, and nothing of the file */

enum item_type {
    AS_INDEX,
    AS_OFFSET,
    AS_VALUE
};

enum lane {
    VALUES_LANE,
    INDICES_LANE,
    OTHERS_LANE,
    LANES
};

struct archive_contents {
    struct reader *reader;
    struct matrix matrix;
    struct vector shape, rows; /* of uint64_t, and COO's of uint32_t */
    char format[LONGEST_FORMAT + 1];
    size_t lane_count;              /* LANES, or 1 for all */
    struct source twins[LANES - 1]; /* the first lane has the reader's source */
    struct error errors[LANES];
};

bool npz_recognises(const char *member)
{
    static const char *const members[] = {"indices.npy", "indptr.npy",  "row.npy",
                                          "col.npy",     "offsets.npy", "format.npy"};
    for (size_t i = 0; i < COUNT_OF(members); i++)
        if (strcmp(member, members[i]) == 0)
            return true;
    return false;
}

/* --- Members --- */

static bool decode(const struct array *array, const char *from, size_t count, enum item_type as,
                   enum value_type type, void *to, struct error *error)
{
    /* A negative index is refused later, as one that is too large. */
    const bool is_plain =
        as == AS_VALUE
            ? array->kind == 'f' && array->item_size == value_size(type)
            : as == AS_INDEX && array->kind == 'i' && array->item_size == sizeof(uint32_t);
    if (is_plain && !array->big_endian) {
        memcpy(to, from, count * array->item_size);
        return true;
    }
    const double limit = as == AS_INDEX ? 0x1p32 : 0x1p53;
    for (size_t i = 0; i < count; i++) {
        const double value = array_value(array, from + i * array->item_size);
        if (as == AS_VALUE)
            value_put(type, to, i, value);
        else if (array->kind == 'f' || value < 0 || value >= limit)
            return error_set(error, ERROR_INPUT, "%.0f is not a position in a matrix", value);
        else if (as == AS_INDEX)
            ((uint32_t *)to)[i] = (uint32_t)value;
        else
            ((uint64_t *)to)[i] = (uint64_t)value;
    }
    return true;
}

static bool load_vector(struct archive_contents *contents, struct source *source,
                        struct vector *vector, enum item_type as, struct error *error)
{
    struct array array;
    if (!npy_take_header(source, &array, error))
        return false;
    if (array.columns != 1 || vector->count)
        return error_set(error, ERROR_INPUT, "it is repeated, or has two dimensions");
    const enum value_type type = array_type(&array) == VALUE_F64 ? VALUE_F64 : VALUE_F32;
    if (as == AS_VALUE)
        contents->matrix.type = type;
    const size_t size = as == AS_VALUE   ? value_size(type)
                        : as == AS_INDEX ? sizeof(uint32_t)
                                         : sizeof(uint64_t);
    for (;;) {
        if (!source_fill(source, BLOCK_SIZE, error))
            return false;
        const size_t held = span_size(source->window);
        const size_t count = MIN(held / array.item_size, array.rows - vector->count);
        if (count == 0)
            return (held == 0 && vector->count == array.rows) ||
                   array_refuse_size(&array, vector->count * array.item_size + held, error);
        void *items = vector_extend(vector, count, size, contents->reader, error);
        if (!items || !decode(&array, source->window.begin, count, as, type, items, error))
            return false;
        source_drop(source, count * array.item_size);
    }
}

static bool load_format(struct archive_contents *contents, struct source *source,
                        struct error *error)
{
    if (!npy_skip_header(source, error) || !source_fill(source, LONGEST_FORMAT, error))
        return false;
    char *to = contents->format;
    for (size_t i = 0; i < MIN(span_size(source->window), LONGEST_FORMAT); i++)
        if (source->window.begin[i])
            *to++ = source->window.begin[i];
    return true;
}

static bool load_member(struct archive_contents *contents, size_t lane, struct source *source,
                        const char *name, struct error *error)
{
    const struct {
        const char *name;
        enum lane lane;
        enum item_type as;
        struct vector *vector;
    } members[] = {
        {"data.npy", VALUES_LANE, AS_VALUE, &contents->matrix.values},
        {"indices.npy", INDICES_LANE, AS_INDEX, &contents->matrix.indices},
        {"col.npy", INDICES_LANE, AS_INDEX, &contents->matrix.indices},
        {"indptr.npy", OTHERS_LANE, AS_OFFSET, &contents->matrix.offsets},
        {"row.npy", OTHERS_LANE, AS_INDEX, &contents->rows},
        {"shape.npy", OTHERS_LANE, AS_OFFSET, &contents->shape},
        {"format.npy", OTHERS_LANE, .vector = NULL},
    };
    for (size_t i = 0; i < COUNT_OF(members); i++)
        if (strcmp(name, members[i].name) == 0 && members[i].lane % contents->lane_count == lane)
            return members[i].vector
                       ? load_vector(contents, source, members[i].vector, members[i].as, error)
                       : load_format(contents, source, error);
    return true;
}

static bool read_lane(struct archive_contents *contents, size_t lane, struct error *error)
{
    struct source *source = lane ? &contents->twins[lane - 1] : &contents->reader->source;
    unpack_allow_members(source);
    while (unpack_member(source)) {
        const struct excerpt name = text_excerpt(span_of(unpack_member(source)));
        if (!load_member(contents, lane, source, name.text, error))
            return error_prefix(error, "%s", name.text);
        if (!unpack_next_member(source, error))
            return false;
    }
    return true;
}

static void run_lane(void *context, size_t lane, unsigned thread)
{
    (void)thread;
    struct archive_contents *contents = context;
    read_lane(contents, lane, &contents->errors[lane]);
}

static bool open_twin(struct source *twin, const struct source *file, struct error *error)
{
    return source_open_again(twin, file, error) && source_fill(twin, SOURCE_BLOCK, error) &&
           unpack_begin(twin, error) && (unpack_member(twin) || source_refuse_changed(error));
}

static bool has_known_format(const struct archive_contents *contents)
{
    const char *format = contents->format;
    return strcmp(format, "csr") == 0 || strcmp(format, "csc") == 0 || strcmp(format, "coo") == 0;
}

static bool read_members(struct archive_contents *contents, struct error *error)
{
    const struct source *file = contents->reader->source.inner;
    contents->lane_count = source_file_size(file) > BLOCK_SIZE ? LANES : 1;
    for (size_t lane = 1; lane < contents->lane_count; lane++)
        if (!open_twin(&contents->twins[lane - 1], file, error))
            return false;
    pool_for(contents->reader->pool, contents->lane_count, run_lane, contents);
    /* Other formats have data of other shapes, and are refused by their name. */
    if (*contents->format && !has_known_format(contents))
        return true;
    for (size_t lane = 0; lane < LANES; lane++) {
        if (contents->errors[lane].kind) {
            *error = contents->errors[lane];
            return false;
        }
    }
    return true;
}

/* --- Sorting into rows --- */

/* CSC has a row for each entry and offsets for the columns. This makes it COO. */
static bool spell_out_columns(struct archive_contents *contents, struct error *error)
{
    struct matrix *matrix = &contents->matrix;
    if (!matrix_check_offsets(matrix, error))
        return false;
    region_free(&contents->rows.items);
    contents->rows = matrix->indices;
    matrix->indices = (struct vector){0};
    const uint64_t *offsets = (const uint64_t *)matrix->offsets.items.bytes;
    uint32_t *columns = vector_extend(&matrix->indices, contents->rows.count, sizeof *columns,
                                      contents->reader, error);
    for (size_t c = 0; columns && c + 1 < matrix->offsets.count; c++)
        for (size_t i = offsets[c]; i < offsets[c + 1]; i++)
            columns[i] = (uint32_t)c;
    return columns != NULL;
}

static bool count_rows(const struct archive_contents *contents, uint64_t *offsets, size_t rows,
                       struct error *error)
{
    const uint32_t *row_of = (const uint32_t *)contents->rows.items.bytes;
    memset(offsets, 0, (rows + 1) * sizeof *offsets);
    for (size_t i = 0; i < contents->rows.count; i++) {
        if (row_of[i] >= rows)
            return error_set(error, ERROR_INPUT, "index %d is not within the matrix's %zu rows",
                             (int32_t)row_of[i], rows);
        offsets[row_of[i]]++;
    }
    for (size_t r = 0; r < rows; r++)
        offsets[r + 1] += offsets[r];
    return true;
}

static bool sort_into_rows(struct archive_contents *contents, size_t rows, struct error *error)
{
    struct reader *reader = contents->reader;
    struct matrix *old = &contents->matrix;
    const size_t count = contents->rows.count, size = value_size(old->type);
    if (old->indices.count != count || old->values.count != count)
        return error_set(error, ERROR_INPUT, "the rows, columns and values differ in number");
    if (rows > count + MOST_EMPTY_ROWS)
        return error_set(error, ERROR_INPUT,
                         "it claims %zu rows for %zu values; if that is right, save matrix.tocsr()",
                         rows, count);
    struct matrix new = {.type = old->type, .columns = old->columns, .adds_repeats = true};
    uint64_t *offsets = vector_extend(&new.offsets, rows + 1, sizeof *offsets, reader, error);
    uint32_t *indices = vector_extend(&new.indices, count, sizeof *indices, reader, error);
    char *values = vector_extend(&new.values, count, size, reader, error);
    const bool ok = offsets && indices && values && count_rows(contents, offsets, rows, error);
    /* Each row is filled from its end, which leaves its offset at its start. */
    for (size_t i = count; ok && i--;) {
        const size_t place = --offsets[((const uint32_t *)contents->rows.items.bytes)[i]];
        indices[place] = ((const uint32_t *)old->indices.items.bytes)[i];
        memcpy(values + place * size, old->values.items.bytes + i * size, size);
    }
    matrix_free(old);
    *old = new;
    return ok;
}

/* --- The whole --- */

/* Widths that differ mean that the columns do not mean the same. */
static bool check_width(const struct reader *reader, size_t columns, struct error *error)
{
    if (columns < 1 || columns > TABLE_MAX_COLUMNS)
        return error_set(error, ERROR_INPUT, "the matrix has %zu columns, but must have 1 to %zu",
                         columns, TABLE_MAX_COLUMNS);
    const size_t before = reader->census.format == FORMAT_NPZ ? reader->census.index_end : 0;
    const size_t expected = reader->stream ? reader->input->columns : before;
    return !expected || columns == expected ||
           error_set(error, ERROR_INPUT, "it has %zu columns, but %zu are expected", columns,
                     expected);
}

static bool make_rows(struct archive_contents *contents, struct error *error)
{
    const bool csr = strcmp(contents->format, "csr") == 0,
               csc = strcmp(contents->format, "csc") == 0;
    if (!has_known_format(contents))
        return error_set(
            error, ERROR_INPUT,
            "not a CSR, CSC or COO matrix; use scipy.sparse.save_npz on matrix.tocsr()");
    if (contents->shape.count != 2)
        return error_set(error, ERROR_INPUT, "the matrix's shape is not rows x columns");
    const uint64_t *shape = (const uint64_t *)contents->shape.items.bytes;
    contents->matrix.columns = shape[1];
    if ((csr || csc) && contents->matrix.offsets.count != shape[csc] + 1)
        return error_set(error, ERROR_INPUT, "the offsets do not agree with the matrix's shape");
    return check_width(contents->reader, shape[1], error) &&
           (!csc || spell_out_columns(contents, error)) &&
           (csr || sort_into_rows(contents, shape[0], error));
}

bool npz_read(struct reader *reader, struct error *error)
{
    struct archive_contents contents = {reader, .matrix.adds_repeats = true};
    const bool ok = read_members(&contents, error) && make_rows(&contents, error) &&
                    matrix_hand_over(&contents.matrix, reader, error);
    for (size_t i = 0; i < COUNT_OF(contents.twins); i++)
        source_close(&contents.twins[i]);
    matrix_free(&contents.matrix);
    region_free(&contents.shape.items);
    region_free(&contents.rows.items);
    return ok;
}

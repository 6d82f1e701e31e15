#include "common/format/array/array.h"
#include "common/format/formats.h"

bool vecs_read(struct reader *reader, struct error *error)
{
    struct source *source = &reader->source;
    int32_t length = 0;
    if (!source_fill(source, sizeof length, error))
        return false;
    if (span_size(source->window) < sizeof length)
        return span_size(source->window) == 0 ||
               error_set(error, ERROR_INPUT, "cut off within row 1");
    memcpy(&length, source->window.begin, sizeof length);
    if (length < 1 || (size_t)length > TABLE_MAX_COLUMNS)
        return error_set(error, ERROR_INPUT,
                         "the first row claims %d values, but must have 1 to %zu", length,
                         TABLE_MAX_COLUMNS);
    const bool floats = reader->file->format == FORMAT_FVECS;
    const struct array array = {.kind = floats ? 'f' : 'u',
                                .item_size = floats ? sizeof(float) : 1,
                                .counts_itself = true,
                                .columns = (size_t)length};
    return array_read(reader, &array, error);
}

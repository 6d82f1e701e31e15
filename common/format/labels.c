#include "common/format/labels.h"

#include <stdlib.h>
#include <strings.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/format/array/npy.h"
#include "common/format/names.h"
#include "common/format/number.h"
#include "common/format/quote.h"

#define ROWS_PER_BLOCK 4096
#define BLOCKS_AT_ONCE 64
/* Two numbers, two commas and the line's end, and what an id takes beyond twice its size. */
#define MOST_LINE_BYTES (2 * NUMBER_MAX_LENGTH + 3 + QUOTE_OVERHEAD)

/* Blocks of lines that are printed in parallel, and then written in order. */
struct page {
    const struct label_writer *writer;
    struct table labels;
    const double *distances;
    size_t sizes[BLOCKS_AT_ONCE];
};

static size_t room_for(const struct table *labels, size_t rows)
{
    size_t id_bytes = 0;
    if (table_has_ids(labels))
        table_ids(labels, 0, rows, &id_bytes);
    return rows * MOST_LINE_BYTES + 2 * id_bytes;
}

static char *block_start(const struct page *page, size_t block)
{
    return page->writer->text + room_for(&page->labels, block * ROWS_PER_BLOCK);
}

static void print_block(void *context, size_t block, unsigned thread)
{
    (void)thread;
    struct page *page = context;
    const struct table *labels = &page->labels;
    const size_t first = block * ROWS_PER_BLOCK, end = MIN(first + ROWS_PER_BLOCK, labels->rows);
    char *start = block_start(page, block), *at = start;
    for (size_t r = first; r < end; r++) {
        if (page->writer->has_ids) {
            size_t size = 0;
            const char *id = table_has_ids(labels) ? table_ids(labels, r, 1, &size) : "";
            at = quote_cell(at, id, size);
            *at++ = ',';
        }
        const int32_t cluster = ((const int32_t *)labels->values)[r];
        at = number_print_whole(at, cluster);
        *at++ = ',';
        if (cluster >= 0)
            at = number_print_real(at, page->distances[r]);
        *at++ = '\n';
    }
    page->sizes[block] = (size_t)(at - start);
}

static void write_lines(struct label_writer *writer, const struct table *labels,
                        const double *distances)
{
    const size_t most = (size_t)BLOCKS_AT_ONCE * ROWS_PER_BLOCK;
    for (size_t first = 0; first < labels->rows && !ferror(writer->stream); first += most) {
        const size_t rows = MIN(most, labels->rows - first);
        struct page page = {writer, table_slice(labels, first, rows),
                            .distances = distances + first};
        writer->text =
            alloc_reserve(writer->text, &writer->capacity, room_for(&page.labels, rows), 1);
        const size_t blocks = divide_up(rows, ROWS_PER_BLOCK);
        pool_for(writer->pool, blocks, print_block, &page);
        for (size_t block = 0; block < blocks; block++)
            fwrite(block_start(&page, block), 1, page.sizes[block], writer->stream);
    }
}

static void write_header(const struct label_writer *writer)
{
    const char *name = writer->id_name;
    if (!name || !*name || name_position(name) != NO_COLUMN || strcasecmp(name, "cluster") == 0 ||
        strcasecmp(name, "distance") == 0)
        name = "id";
    if (writer->has_ids)
        results_write_name(writer->stream, name, ',');
    fputs("cluster,distance\n", writer->stream);
}

void labels_write(struct label_writer *writer, const struct table *labels, const double *distances)
{
    if (writer->format == RESULT_NPY) {
        if (writer->rows == 0)
            npy_write_header(writer->stream, VALUE_I32, writer->expected, 0);
        fwrite(labels->values, sizeof(int32_t), labels->rows, writer->stream);
    } else {
        if (writer->rows == 0) {
            writer->has_ids = table_has_ids(labels);
            write_header(writer);
        }
        write_lines(writer, labels, distances);
    }
    writer->rows += labels->rows;
}

bool labels_finish(struct label_writer *writer)
{
    if (writer->format != RESULT_NPY || writer->rows == writer->expected)
        return true;
    if (fseek(writer->stream, 0, SEEK_SET) != 0)
        return false;
    npy_write_header(writer->stream, VALUE_I32, writer->rows, 0);
    return true;
}

void labels_free(struct label_writer *writer)
{
    free(writer->text);
    *writer = (struct label_writer){0};
}

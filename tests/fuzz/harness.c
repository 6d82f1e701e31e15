#include "tests/fuzz/harness.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/numbers.h"
#include "common/format/census.h"
#include "common/format/stream.h"

#define MEMORY (16 * MIB)

static int file = -1;
static char path[32];

int harness_write(const void *bytes, size_t size)
{
    if (file < 0) {
        file = memfd_create("fuzz", 0);
        snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    }
    const bool written = ftruncate(file, 0) == 0 && lseek(file, 0, SEEK_SET) == 0 &&
                         write(file, bytes, size) == (ssize_t)size;
    assert(written);
    return file;
}

const char *harness_path(void)
{
    return path;
}

struct input_options harness_options(const uint8_t *bytes)
{
    static const char separators[] = {0, ',', ';', ' '}, marks[] = {0, 0, '.', ','};
    static const struct input_options choices[] = {
        {.columns = NULL}, {.columns = "2,1"}, {.columns = "b,\"a\""},  {.exclude = "2-3"},
        {.id = "1"},       {.weights = "#2"},  {.totals = TOTALS_KEEP}, {.encoding = "utf-16le"}};
    struct input_options options = choices[bytes[1] % COUNT_OF(choices)];
    options.missing = (bytes[1] >> 3 & 3) % 3;
    options.precision = (bytes[1] >> 5 & 3) % 3;
    options.separator = separators[bytes[2] & 3];
    options.decimal_mark = marks[bytes[2] >> 2 & 3];
    options.header = (bytes[2] >> 4 & 3) % 3;
    options.formatted = bytes[2] >> 6 & 1;
    options.totals = bytes[2] >> 7 ? TOTALS_SKIP : options.totals;
    options.memory = MEMORY;
    return options;
}

void harness_check_table(const struct table *table)
{
    assert(table->columns <= TABLE_MAX_COLUMNS);
    for (size_t r = 0; r < table->rows; r++) {
        const struct row row = table_row(table, r);
        for (size_t i = 0; row.indices && i < row.count; i++)
            assert(row.indices[i] < table->columns && (!i || row.indices[i - 1] < row.indices[i]));
        assert(!table->weights || (isfinite(table->weights[r]) && table->weights[r] >= 0));
    }
}

static bool compare_batch(void *context, const struct table *batch, size_t first_row,
                          struct error *error)
{
    (void)error;
    const struct table *whole = context;
    harness_check_table(batch);
    if (!whole)
        return true;
    assert(batch->type == whole->type && batch->columns == whole->columns &&
           first_row + batch->rows <= whole->rows && table_has_ids(batch) == table_has_ids(whole));
    for (size_t r = 0; r < batch->rows; r++) {
        assert(rows_equal(batch->type, table_row(batch, r), table_row(whole, first_row + r)));
        assert(!whole->weights || batch->weights[r] == whole->weights[first_row + r]);
    }
    if (table_has_ids(whole)) {
        size_t size = 0, expected_size = 0;
        const char *ids = table_ids(batch, 0, batch->rows, &size);
        const char *expected = table_ids(whole, first_row, batch->rows, &expected_size);
        assert(size == expected_size && memcmp(ids, expected, size) == 0);
    }
    return true;
}

/* Returns the number of rows, or 0 for a refusal. */
static size_t stream_rows(const struct input_options *options, struct stream stream)
{
    struct input input;
    stream.batch_bytes = 1;
    stream.take = compare_batch;
    const bool ok =
        input_stream(&input, &(const char *){path}, 1, options, &stream, NULL, &(struct error){0});
    const size_t rows = ok ? input.rows : 0;
    input_free(&input);
    return rows;
}

static size_t attach_rows(const struct input_options *options, struct table *whole)
{
    struct census counted, all = {0};
    struct error error;
    const bool ok =
        input_count(&counted, path, options, NULL, &error) && census_add(&all, &counted, &error);
    const size_t rows =
        ok ? stream_rows(options, (struct stream){.census = &all, .context = whole}) : 0;
    census_free(&counted);
    census_free(&all);
    return rows;
}

void harness_read(struct input_options options)
{
    struct input input;
    struct error error = {0};
    const bool ok = input_read(&input, &(const char *){path}, 1, &options, NULL, &error);
    assert(ok || (error.kind == ERROR_INPUT && strstr(error.message, path)));
    const size_t attached = attach_rows(&options, ok ? input.parts : NULL);
    assert(!ok || attached == input.rows);
    if (ok) {
        harness_check_table(input.parts);
        /* Without names, a prediction may judge a column by the first rows and refuse. */
        options.wanted = input.column_names;
        const size_t predicted =
            stream_rows(&options, (struct stream){input.columns, .index_base = input.index_base});
        assert(predicted == input.rows || predicted == 0);
    }
    input_free(&input);
}

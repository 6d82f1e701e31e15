/* Reading in batches, and within a memory budget. */

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/numbers.h"
#include "common/format/array/npy.h"
#include "common/format/stream.h"
#include "tests/unit/scratch.h"

#define MANY_ROWS 2000000 /* several windows in any format */

struct taken {
    struct table rows;
    size_t batches;
    const char *to_truncate;
    struct error error;
};

static bool take(void *context, const struct table *batch, size_t first_row, struct error *error)
{
    (void)error;
    struct taken *taken = context;
    ck_assert_uint_eq(first_row, taken->rows.rows);
    table_append(&taken->rows, batch);
    taken->batches++;
    ck_assert(!taken->to_truncate || truncate(taken->to_truncate, 0) == 0);
    return true;
}

static bool stream_file(const char *path, struct input_options options, struct stream stream,
                        struct taken *taken)
{
    struct input input;
    stream.take = take;
    stream.context = taken;
    const bool ok = input_stream(&input, &path, 1, &options, &stream, scratch_pool, &taken->error);
    input_free(&input);
    return ok;
}

static const struct {
    const char *names[2], *text, *outcome;
} matchings[] = {
    {{"a", "b"}, "note,B,extra,A\nx,2,?,1\n", "1,2\n"},
    {{"a", "b"}, "x,1,2\n", "1,2\n"},
    {{"a", "b"}, "a,c\n1,2\n", "column 'b' is missing"},
    {{"a", "b"}, "1,2,3\n", "3 columns of numbers, but 2 are expected"},
    {{"a", "b"}, "a,b\n1,x\n", "line 2: column 2 (b): 'x' is not a number"},
    {{"column 3", "column 1"}, "2,9,1\n", "1,2\n"},
    {{NULL}, "id,p,name,q\n7,1,x,2\n", "1,2\n"},
    {{NULL}, "0 2:5\n", "0,5\n"},
    {{NULL}, "0 3:5\n", "0,0,5\n"},
    {{NULL}, "0 0:5\n", "it has index 0"},
};

START_TEST(batches_have_the_columns_expected)
{
    const struct string_list names = {(char **)matchings[_i].names,
                                      .count = *matchings[_i].names ? 2 : 0};
    const char *outcome = matchings[_i].outcome;
    struct taken taken = {0};
    scratch_write_text("d", matchings[_i].text);
    const bool ok = stream_file("d", (struct input_options){.wanted = names},
                                (struct stream){.columns = 2, .index_base = 1}, &taken);
    ck_assert_int_eq(ok, strchr(outcome, '\n') != NULL);
    if (ok)
        scratch_assert_rows(&(struct input){&taken.rows, .part_count = 1}, outcome);
    else
        ASSERT_CONTAINS(taken.error.message, outcome);
    table_free(&taken.rows);
}
END_TEST

static const char *const many_rows[] = {"d.csv", "d.svm", "d.npy"};

static void write_many_rows(const char *path)
{
    const char format = path[2];
    FILE *file = fopen(path, "w");
    if (format == 'n')
        npy_write_header(file, VALUE_F64, MANY_ROWS, 1);
    for (int r = 1; r <= MANY_ROWS; r++)
        if (format == 'n')
            fwrite(&(double){r}, sizeof(double), 1, file);
        else
            fprintf(file, format == 'c' ? "%d\n" : "0 1:%d\n", r);
    fclose(file);
}

static int open_any(const struct opener *opener, const char *path, struct error *error)
{
    (void)opener, (void)error;
    return open(path, O_RDONLY);
}

START_TEST(a_file_comes_in_order_unless_it_shrinks)
{
    const struct input_options options = {.opener = &(struct opener){open_any}};
    const struct stream stream = {.columns = 1, .index_base = 1, .batch_bytes = 1};
    write_many_rows(many_rows[_i]);
    scratch_assert_refused_with(many_rows[_i],
                                &(struct input_options){.memory = MIB, .opener = options.opener},
                                "too large to load into 1 MiB");

    struct taken taken = {0};
    ck_assert(stream_file(many_rows[_i], options, stream, &taken));
    ck_assert(taken.rows.rows == MANY_ROWS && taken.batches > 1);
    size_t wrong = 0;
    for (size_t r = 0; r < MANY_ROWS; r++)
        wrong += ((const double *)taken.rows.values)[r] != (double)r + 1;
    ck_assert_uint_eq(wrong, 0);
    table_free(&taken.rows);

    taken.to_truncate = many_rows[_i];
    ck_assert(!stream_file(many_rows[_i], options, stream, &taken));
    ASSERT_CONTAINS(taken.error.message, "changed while it was being read");
    table_free(&taken.rows);
}
END_TEST

void add_tests(TCase *tests)
{
    scratch_attach(tests);
    tcase_add_loop_test(tests, batches_have_the_columns_expected, 0, COUNT_OF(matchings));
    tcase_add_loop_test(tests, a_file_comes_in_order_unless_it_shrinks, 0, COUNT_OF(many_rows));
}

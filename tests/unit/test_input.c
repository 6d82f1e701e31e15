/* .npy files, and what holds for every format: parts, pipes, places and precision. */

#include <stdio.h>
#include <unistd.h>

#include "common/base/numbers.h"
#include "common/format/array/npy.h"
#include "tests/unit/scratch.h"

#define BYTES(literal) literal, sizeof(literal) - 1
#define HEADER(type, order, shape)                                                                 \
    "{'descr': '" type "', 'fortran_order': " order ", 'shape': " shape "}"

static void write_npy(const char *path, int version, const char *header, const void *data,
                      size_t size)
{
    const uint32_t length = version == 1 ? 118 : 116;
    FILE *file = fopen(path, "w");
    fprintf(file, NPY_MAGIC "%c%c", version, 0);
    fwrite(&length, version == 1 ? 2 : 4, 1, file);
    fprintf(file, "%-*s\n", (int)length - 1, header);
    fwrite(data, 1, size, file);
    fclose(file);
}

static const struct sample {
    const char *header, *data;
    size_t size;
    const char *outcome;
} readings[] = {
    {HEADER("<f4", "False", "(1, 2)"), BYTES("\0\0\x20\x40\0\0\x80\xBF"), "2.5,-1\n"},
    {HEADER(">f8", "False", "(1,)"), BYTES("\x40\x04\0\0\0\0\0\0"), "2.5\n"},
    {HEADER("<f2", "False", "(3,)"), BYTES("\0\xC1\xFF\x7B\0\x02"),
     "-2.5\n65504\n3.0517578125e-05\n"},
    {HEADER("|u1", "True", "(2, 3)"), BYTES("\1\2\3\4\5\xFF"), "1,3,5\n2,4,255\n"},
    {HEADER(">i2", "False", "(2L,)"), BYTES("\xFF\xFE\1\0"), "-2\n256\n"},
    {HEADER("<i4", "False", "(1,)"), BYTES("\1\0\0\1"), "16777217\n"},
    {HEADER("<i8", "False", "(1,)"), BYTES("\xFD\xFF\xFF\xFF\xFF\xFF\xFF\xFF"), "-3\n"},
    {HEADER("|b1", "False", "(1, 2)"), BYTES("\1\0"), "1,0\n"},
};

static const struct sample refusals[] = {
    {HEADER("<f4", "False", "(2,)"), BYTES("1234567"), "d.npy: cut off"},
    {HEADER("<f8", "False", "(2305843009213693952, 8)"), BYTES(""), "cut off"},
    {HEADER("<f4", "False", "(1,)"), BYTES("12345"), "more bytes follow"},
    {HEADER("<f4", "False", "(1, 1, 1)"), BYTES("1234"), "3 dimensions"},
    {HEADER("<f4", "False", "()"), BYTES("1234"), "0 dimensions"},
    {HEADER("<f4", "False", "(5, 0)"), BYTES(""), "0 columns"},
    {HEADER("<f4", "False", "(-1,)"), BYTES(""), "damaged"},
    {HEADER("<c8", "False", "(1,)"), BYTES("12345678"), "dtype"},
    {HEADER("<f16", "False", "(1,)"), BYTES("1234567812345678"), "dtype"},
    {HEADER("|O", "False", "(1,)"), BYTES("pickle"), "dtype"},
    {"{}", BYTES(""), "damaged"},
};

START_TEST(every_dtype_is_read_in_every_version)
{
    for (int version = 1; version <= 3; version++) {
        write_npy("d", version, readings[_i].header, readings[_i].data, readings[_i].size);
        scratch_assert_rows(scratch_read("d", NULL), readings[_i].outcome);
    }
}
END_TEST

START_TEST(a_bad_array_is_refused)
{
    write_npy("d.npy", 1, refusals[_i].header, refusals[_i].data, refusals[_i].size);
    scratch_assert_refused("d.npy", refusals[_i].outcome);
}
END_TEST

static void write_floats(void)
{
    write_npy("floats.npy", 1, HEADER("<f4", "False", "(1, 2)"), (float[]){1, 2}, 8);
}

START_TEST(a_file_cut_off_anywhere_is_refused)
{
    write_floats();
    for (off_t size = 135; size >= 0; size--) {
        ck_assert(truncate("floats.npy", size) == 0);
        scratch_assert_refused("floats.npy", "floats.npy: ");
    }
}
END_TEST

START_TEST(large_parts_are_not_copied_and_small_ones_share_a_table)
{
    static const float zeros[100000];
    write_floats();
    write_npy("large.npy", 1, HEADER("<f4", "False", "(50000, 2)"), zeros, sizeof zeros);
    const struct input *input = scratch_read("floats.npy floats.npy large.npy floats.npy", NULL);
    ck_assert_uint_eq(input->part_count, 3);
    ck_assert(input->parts[0].rows == 2 && input->parts[2].rows == 1);
    ck_assert_int_eq(input->parts[1].type, VALUE_F32);
    ck_assert_ptr_eq(input->parts[1].values, input->files[2].mapping.begin + 128);
}
END_TEST

START_TEST(small_parts_are_mapped_too_once_memory_is_short)
{
    write_floats();
    const struct input_options options = {.memory = 12};
    scratch_assert_rows(scratch_read("floats.npy floats.npy", &options), "1,2\n1,2\n");
}
END_TEST

START_TEST(parts_become_alike_or_are_refused)
{
    write_floats();
    write_npy("empty.npy", 1, HEADER("<f8", "False", "(0, 1)"), "", 0);
    scratch_write_text("text.csv", "0.1,4\n");
    scratch_write_text("wide.csv", "1,2,3\n");
    scratch_write_text("sparse.svm", "0 2:1\n");
    ck_assert_int_eq(scratch_read("empty.npy floats.npy", NULL)->parts->type, VALUE_F32);
    const struct input *input = scratch_read("floats.npy empty.npy text.csv", NULL);
    ck_assert_int_eq(input->parts->type, VALUE_F64);
    scratch_assert_rows(input, "1,2\n0.1,4\n");
    scratch_assert_refused("floats.npy wide.csv",
                           "wide.csv: it has 3 columns, but floats.npy has 2");
    scratch_assert_refused("floats.npy sparse.svm", "one is dense and the other sparse");
    scratch_assert_refused("floats.npy absent.csv", "absent.csv: No such file");
}
END_TEST

START_TEST(a_directory_is_read_in_natural_order)
{
    ck_assert(mkdir("parts", 0700) == 0);
    scratch_assert_refused("parts", "no data files");
    scratch_write_text("parts/p10.csv", "10\n");
    scratch_write_text("parts/p2.csv", "2\n");
    scratch_write_text("parts/_SUCCESS", "7\n");
    scratch_write_text("parts/.p2.crc", "8\n");
    scratch_assert_rows(scratch_read("parts", NULL), "2\n10\n");
}
END_TEST

/* Writes 40 parts, which are all `usual` but for two neighbours. */
static void write_parts(const char *usual, const char *odd, const char *next)
{
    mkdir("parts", 0700);
    for (int p = 0; p < 40; p++) {
        char path[32];
        snprintf(path, sizeof path, "parts/%d", p);
        scratch_write_text(path, p == 20 ? odd : p == 21 ? next : usual);
    }
}

START_TEST(parts_that_are_read_side_by_side_bear_on_each_other)
{
    write_parts("a,b\n1,2\n", "a,b\n1,x\n", "a,b\n1\n");
    scratch_assert_refused("parts", "parts/21, line 2: 1 cell");
    write_parts("a,b\n1,2\n", "a,b\n1,x\n", "a,b\n1,y\n");
    scratch_assert_refused("parts", "parts/20, line 2: column 2 (b): 'x'");
    write_parts("a,b\n1,x\n", "a,b\n1,2\n1,2\n", "a,b\n1,2\n");
    scratch_assert_refused("parts", "parts/0, line 2: column 2 (b): 'x'");
    write_parts("a,b\n1,2\n", "Access denied\n", "");
    scratch_assert_refused("parts", "parts/20: it has no rows");
    write_parts("a,b\n1,\n", "a,b\n1,2 kg\n", "a,b\n1,2 lb\n");
    const struct input_options options = {.formatted = true, .missing = MISSING_SKIP};
    scratch_assert_refused_with("parts", &options, "parts/21, line 2: column 2 (b): '2 lb'");

    write_parts("a,b\n1,2\n", "Title\nb,a\n4,3\n", "a,b\n");
    const struct input *input = scratch_read("parts", NULL);
    ck_assert(input->rows == 39 && input->part_count == 1 && input->files[21].rows == 0);
    ck_assert(value_at(VALUE_F64, table_row(input->parts, 20).values, 0) == 3);
    ASSERT_CONTAINS(input->warnings.items[0], "parts/20");
    write_parts("0 1:1\n", "0 0:1\n", "0 7:1\n");
    input = scratch_read("parts", NULL);
    ck_assert(input->columns == 8 && input->index_base == 0);
}
END_TEST

START_TEST(standard_input_may_be_a_pipe)
{
    int ends[2];
    ck_assert(pipe(ends) == 0 && write(ends[1], "1,2\n", 4) == 4 && close(ends[1]) == 0);
    ck_assert(dup2(ends[0], STDIN_FILENO) == STDIN_FILENO);
    scratch_assert_rows(scratch_read("-", NULL), "1,2\n");
}
END_TEST

START_TEST(foreign_files_are_named)
{
    scratch_write("d.csv", BYTES("\x1F\x8B\x08\0"));
    scratch_assert_refused("d.csv", "compressed data is cut off");
    scratch_write("d.csv", BYTES("PAR1\x15\0"));
    scratch_assert_refused("d.csv", "Parquet");
    scratch_write("d.csv", BYTES("\xFF\xFE"
                                 "1\0"));
    scratch_assert_refused("d.csv", "UTF-16");
    scratch_write_text("d.csv", "{\"v\": [1, 2, 3]}\n");
    scratch_assert_refused("d.csv", "JSON");
    scratch_write_text("d.csv", "PAR1,PAR2\n1,2\n");
    scratch_assert_rows(scratch_read("d.csv", NULL), "1,2\n");
}
END_TEST

START_TEST(a_value_is_traced_to_its_file)
{
    write_floats();
    scratch_write_text("d.csv", "x,y\n3,4\n5,1e39\n");
    struct error error = {.message = "odd"};
    input_blame(scratch_read("d.csv floats.npy", NULL), 2, 0, &error);
    ck_assert_str_eq(error.message, "floats.npy, row 1, column 'x': odd");
    scratch_assert_refused_with("d.csv", &(struct input_options){.precision = PRECISION_FLOAT},
                                "d.csv, row 2, column 'y': 1e+39 is too large for float precision");
}
END_TEST

START_TEST(centres_follow_the_column_order_of_the_data)
{
    scratch_write_text("data.csv", "a,b,c\n0,0,0\n");
    scratch_write_text("centres.csv", "B,C,A\n2,3,1\n");
    struct input *centres = scratch_read("centres.csv", NULL);
    struct error error;
    ck_assert(input_align(centres, scratch_read("data.csv", NULL), &error));
    scratch_assert_rows(centres, "1,2,3\n");
}
END_TEST

void add_tests(TCase *tests)
{
    scratch_attach(tests);
    tcase_add_loop_test(tests, every_dtype_is_read_in_every_version, 0, COUNT_OF(readings));
    tcase_add_loop_test(tests, a_bad_array_is_refused, 0, COUNT_OF(refusals));
    tcase_add_test(tests, a_file_cut_off_anywhere_is_refused);
    tcase_add_test(tests, large_parts_are_not_copied_and_small_ones_share_a_table);
    tcase_add_test(tests, small_parts_are_mapped_too_once_memory_is_short);
    tcase_add_test(tests, parts_become_alike_or_are_refused);
    tcase_add_test(tests, a_directory_is_read_in_natural_order);
    tcase_add_test(tests, parts_that_are_read_side_by_side_bear_on_each_other);
    tcase_add_test(tests, standard_input_may_be_a_pipe);
    tcase_add_test(tests, foreign_files_are_named);
    tcase_add_test(tests, a_value_is_traced_to_its_file);
    tcase_add_test(tests, centres_follow_the_column_order_of_the_data);
}

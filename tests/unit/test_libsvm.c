#include <stdio.h>

#include "common/base/numbers.h"
#include "tests/unit/scratch.h"

static const struct {
    const char *text, *rows;
} readings[] = {
    {"0 1:2\n0 2:2", "2,0\n0,2\n"},
    {"0 0:1 2:3\n", "1,0,3\n"},
    {"1 qid:3 2:1000 1:2.5 # a: b\r\n-1 qid:3\t1:4.5 2:3e3 \r\n", "2.5,1000\n4.5,3000\n"},
    {"# note: none\n+1\n\n1,2 2:7\n 1:5\n", "0,0\n0,7\n5,0\n"},
    {"0 1:1 3:0\n", "1,0,0\n"},
};

START_TEST(rows_are_read_under_any_name)
{
    scratch_write_text("d.txt", readings[_i].text);
    const struct input *input = scratch_read("d.txt", NULL);
    ck_assert(table_is_sparse(input->parts));
    scratch_assert_rows(input, readings[_i].rows);
}
END_TEST

static const struct {
    const char *text, *message;
} refusals[] = {
    {"0 1:1\n0 2:1 1:1 2:3\n", "d.svm, line 2: index 2 appears twice"},
    {"0 1:1 2:\n", "'2:' is not INDEX:VALUE"},
    {"0 1:1,5\n", "'1:1,5' is not INDEX:VALUE"},
    {"0 -1:1\n", "'-1:1' is not INDEX:VALUE"},
    {"0 1:1\noops\n", "line 2: 'oops'"},
    {"0 1:inf\n", "not a finite number"},
    {"0 1:nan\n", "--missing"},
    {"0 4294967297:1\n", "beyond the limit"},
    {"0 0:1 134217728:1\n", "more than 134217728 columns"},
    {"1,2\n3,4\n", "no row has an INDEX:VALUE entry"},
};

START_TEST(faults_are_refused_with_their_place)
{
    scratch_write_text("d.svm", refusals[_i].text);
    scratch_assert_refused("d.svm", refusals[_i].message);
}
END_TEST

START_TEST(parts_and_centres_share_one_index_base)
{
    scratch_write_text("zero.svm", "0 0:1 2:1\n");
    scratch_write_text("one.svm", "0 1:7\n");
    const struct input *both = scratch_read("one.svm zero.svm", NULL);
    scratch_assert_rows(both, "0,7,0\n1,0,1\n");

    struct error error;
    struct input *centres = scratch_read("one.svm", NULL);
    ck_assert(!input_align(scratch_read("zero.svm", NULL), centres, &error));
    ASSERT_CONTAINS(error.message, "zero.svm has index 0");
    ck_assert(input_align(centres, both, &error));
    scratch_assert_rows(centres, "0,7,0\n");
}
END_TEST

START_TEST(pieces_are_joined_without_gaps)
{
    const unsigned rows = 20000;
    FILE *file = fopen("d.svm", "w");
    for (unsigned r = 0; r < rows; r++)
        fprintf(file, "0 qid:1 %u:%u 1:-1\n# a: b\n", r + 2, r);
    fclose(file);
    const struct table *table = scratch_read("d.svm", NULL)->parts;
    ck_assert(table->rows == rows && table->columns == rows + 1);
    int wrong = 0;
    for (unsigned r = 0; r < rows; r++) {
        const struct row row = table_row(table, r);
        wrong += row.count != 2 || row.indices[0] != 0 || row.indices[1] != r + 1 ||
                 value_at(VALUE_F64, row.values, 1) != r;
    }
    ck_assert_int_eq(wrong, 0);
}
END_TEST

void add_tests(TCase *tests)
{
    scratch_attach(tests);
    tcase_add_loop_test(tests, rows_are_read_under_any_name, 0, COUNT_OF(readings));
    tcase_add_loop_test(tests, faults_are_refused_with_their_place, 0, COUNT_OF(refusals));
    tcase_add_test(tests, parts_and_centres_share_one_index_base);
    tcase_add_test(tests, pieces_are_joined_without_gaps);
}

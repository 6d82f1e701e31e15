#include <fcntl.h>
#include <float.h>
#include <glob.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/format/labels.h"
#include "tests/unit/scratch.h"

static struct output output;
static struct error error;
static const struct string_list no_names;

static FILE *begin(const char *path)
{
    ck_assert(output_plan(&output, path, &error) && output_open(&output, &error));
    return output.stream;
}

static void finish(void)
{
    ck_assert(output_close(&output, &error) && output_commit(&output, &error));
    output_free(&output);
}

static bool has_temporary(void)
{
    glob_t found;
    const bool any = glob(".lloyd-*", 0, NULL, &found) == 0;
    globfree(&found);
    return any;
}

START_TEST(a_file_changes_only_on_commit)
{
    scratch_write_text("out", "old");
    ck_assert(chmod("out", 0600) == 0);
    fputs("lost", begin("out"));
    ck_assert(output_close(&output, &error) && has_temporary());
    output_free(&output);
    ck_assert(!has_temporary());
    ck_assert_str_eq(scratch_contents("out", NULL), "old");

    fputs("new", begin("out"));
    finish();
    ck_assert_str_eq(scratch_contents("out", NULL), "new");
    struct stat status;
    ck_assert(stat("out", &status) == 0 && (status.st_mode & ACCESSPERMS) == 0600);
}
END_TEST

START_TEST(links_and_pipes_are_written_through)
{
    ck_assert(mkdir("d", 0700) == 0 && symlink("real", "d/link") == 0);
    fputs("linked", begin("d/link"));
    finish();
    ck_assert_str_eq(scratch_contents("d/real", NULL), "linked");

    ck_assert(mkfifo("pipe", 0600) == 0);
    const int reader = open("pipe", O_RDONLY | O_NONBLOCK);
    fputs("piped", begin("pipe"));
    finish();
    char received[8] = "";
    ck_assert_int_eq(read(reader, received, sizeof received), 5);
    ck_assert_str_eq(received, "piped");
}
END_TEST

START_TEST(a_failed_write_is_reported)
{
    FILE *stream = begin("out");
    struct rlimit before;
    ck_assert(getrlimit(RLIMIT_FSIZE, &before) == 0 && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){2, before.rlim_max});
    fputs("too long", stream);
    const bool closed = output_close(&output, &error);
    setrlimit(RLIMIT_FSIZE, &before);
    ck_assert(!closed);
    ck_assert_str_eq(error.message, "cannot write out: File too large");
    output_free(&output);
    ck_assert(!has_temporary() && access("out", F_OK) != 0);
}
END_TEST

START_TEST(bad_paths_are_found_before_the_work)
{
    ck_assert(!output_plan(&output, "absent/out.csv", &error) && error.kind == ERROR_INPUT);
    ck_assert(!output_plan(&output, ".", &error));
    ck_assert(symlink("loop", "loop") == 0 && !output_plan(&output, "loop", &error));

    struct output other;
    enum result_format format;
    ck_assert(symlink("out.txt", "alias") == 0);
    ck_assert(output_plan(&output, "./out.txt", &error) && output_plan(&other, "alias", &error));
    ck_assert(output_collides(&output, &other) && !has_temporary());
    ck_assert(!results_label_format(&output, &format, &error));
    output_free(&output);
    output_free(&other);

    scratch_write_text("out.txt", "1\n");
    ck_assert(output_plan(&output, "alias", &error));
    ck_assert(output_replaces(&output, &scratch_read("out.txt", NULL)->files->status));
    output_free(&output);
}
END_TEST

START_TEST(centroids_read_back_exactly)
{
    const double values[] = {0.1, 1.0 / 3, -DBL_MIN, DBL_MAX, DBL_TRUE_MIN, 0};
    const struct table dense = table_over(VALUE_F64, 2, 3, values);
    struct table sparse = table_convert(&dense, VALUE_F64, true);
    ck_assert(results_write_centroids(begin("out"), _i ? RESULT_NPY : RESULT_CSV, &sparse,
                                      &no_names, &error));
    finish();
    table_free(&sparse);
    const struct input *input = scratch_read("out", NULL);
    ck_assert(input->rows == 2 && input->columns == 3);
    for (size_t i = 0; i < input->rows * input->columns; i++)
        ck_assert(value_at(VALUE_F64, input->parts->values, i) == values[i]);
}
END_TEST

START_TEST(names_stay_text)
{
    scratch_write_text("d.csv", "=cmd(),\"a,\"\"b\"\"\"\n1,2\n");
    const struct input *data = scratch_read("d.csv", NULL);
    ck_assert(results_write_centroids(begin("out"), RESULT_CSV, data->parts, &data->column_names,
                                      &error));
    finish();
    ck_assert_str_eq(scratch_contents("out", NULL), "'=cmd(),\"a,\"\"b\"\"\"\n1,2\n");
    ck_assert(input_align(scratch_read("out", NULL), data, &error));
}
END_TEST

START_TEST(fvecs_rows_have_their_length)
{
    const struct table table = table_over(VALUE_F64, 2, 1, (double[]){2.5, -1});
    ck_assert(results_write_centroids(begin("out"), RESULT_FVECS, &table, &no_names, &error));
    finish();
    size_t size;
    ck_assert_mem_eq(scratch_contents("out", &size), "\1\0\0\0\0\0\x20\x40\1\0\0\0\0\0\x80\xBF",
                     16);
    ck_assert_uint_eq(size, 16);

    const struct table huge = table_over(VALUE_F64, 1, 1, (double[]){1e39});
    ck_assert(!results_write_centroids(begin("out"), RESULT_FVECS, &huge, &no_names, &error));
    output_free(&output);
}
END_TEST

START_TEST(labels_keep_their_order)
{
    const int rows = 300001; /* more than are printed at once */
    int32_t *labels = alloc_array(rows, sizeof *labels);
    double *distances = alloc_array(rows, sizeof *distances);
    for (int r = 0; r < rows; r++) {
        labels[r] = r;
        distances[r] = r / 7.0;
    }
    struct label_writer writer = {begin("out"), _i ? RESULT_NPY : RESULT_CSV, .pool = scratch_pool};
    const struct table head = table_over(VALUE_I32, 7, 1, labels);
    const struct table tail = table_over(VALUE_I32, rows - 7, 1, labels + 7);
    labels_write(&writer, &head, distances);
    labels_write(&writer, &tail, distances + 7);
    ck_assert(labels_finish(&writer));
    labels_free(&writer);
    finish();
    const struct input *input =
        scratch_read("out", &(struct input_options){.columns = _i ? "1" : "1,2"});
    ck_assert_uint_eq(input->rows, rows);
    int wrong = 0;
    for (int r = 0; r < rows; r++) {
        const double *row = table_row(input->parts, r).values;
        wrong += row[0] != r || (!_i && row[1] != distances[r]);
    }
    ck_assert_int_eq(wrong, 0);
    free(labels);
    free(distances);
}
END_TEST

static const char *const id_cells[][2] = {
    {"007", "007"},
    {"", ""},
    {"-12.5", "-12.5"},
    {"+4930123", "+4930123"},
    {"it's", "it's"},
    {" a", "\" a\""},
    {"a,b", "\"a,b\""},
    {"a\r\nb", "\"a\r\nb\""},
    {"\"\"\"", "\"\"\"\"\"\"\"\""},
    {"=1+1", "'=1+1"},
    {"-1+1", "'-1+1"},
    {"-inf", "'-inf"},
    {"+A1", "'+A1"},
    {"@SUM(A1)", "'@SUM(A1)"},
    {"\t=1", "\"'\t=1\""},
    {"a;=1", "\"a;=1\""},
};

START_TEST(an_id_stays_the_text_that_it_was)
{
    const char *id = id_cells[_i][0];
    struct table labels = table_over(VALUE_I32, 2, 1, (int32_t[]){-1, 3});
    labels.ids = (struct ids){(uint64_t[]){0, 0, strlen(id)}, (char *)id};
    struct label_writer writer = {begin("out"), RESULT_CSV, .id_name = "=key"};
    labels_write(&writer, &labels, (double[]){NAN, 0.5});
    labels_free(&writer);
    finish();
    char *expected = alloc_printf("'=key,cluster,distance\n,-1,\n%s,3,0.5\n", id_cells[_i][1]);
    ck_assert_str_eq(scratch_contents("out", NULL), expected);
    free(expected);
}
END_TEST

void add_tests(TCase *tests)
{
    scratch_attach(tests);
    tcase_add_test(tests, a_file_changes_only_on_commit);
    tcase_add_test(tests, links_and_pipes_are_written_through);
    tcase_add_test(tests, a_failed_write_is_reported);
    tcase_add_test(tests, bad_paths_are_found_before_the_work);
    tcase_add_loop_test(tests, centroids_read_back_exactly, 0, 2);
    tcase_add_test(tests, names_stay_text);
    tcase_add_test(tests, fvecs_rows_have_their_length);
    tcase_add_loop_test(tests, labels_keep_their_order, 0, 2);
    tcase_add_loop_test(tests, an_id_stays_the_text_that_it_was, 0, COUNT_OF(id_cells));
}

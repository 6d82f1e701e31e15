/* Choosing columns, and the ids, weights and gaps that come with rows. */

#include "common/base/numbers.h"
#include "tests/unit/scratch.h"

#define NAMED "user_id, Age ,\"h, cm\",city,2\n7,30,170,Rome,1\n8,40,180,Oslo,2\n"
#define BARE "1,2,3,4\n5,6,7,8\n"

static const struct choice {
    const char *text;
    struct input_options options;
    const char *outcome;
} choices[] = {
    {NAMED, {.columns = "\"H, CM\", age"}, "170,30\n180,40\n"},
    {NAMED, {.columns = "h, cm"}, "170\n180\n"},
    {NAMED, {.columns = "user_id"}, "7\n8\n"},
    {NAMED, {.columns = "#2,\"2\""}, "30,1\n40,2\n"},
    {NAMED, {.exclude = "AGE,5"}, "170\n180\n"},
    {NAMED, {.id = "age"}, "170,1\n180,2\n"},
    {BARE, {.columns = "4,1-2,1"}, "4,1,2\n8,5,6\n"},
    {BARE, {.columns = "1-4", .exclude = "3", .id = "1", .weights = "4"}, "2\n6\n"},
};

static const struct choice refusals[] = {
    {NAMED, {.columns = "agee"}, "--columns: no column is called 'agee'; there are user_id, Age"},
    {NAMED, {.columns = "größe"}, "--encoding"},
    {NAMED, {.columns = "2"}, "both a name and a position"},
    {NAMED, {.columns = "city"}, "line 2: column 4 (city): 'Rome' is not a number"},
    {NAMED, {.id = "1,3"}, "--id: '1,3' is more than one column"},
    {NAMED, {.id = "age", .weights = "#2"}, "the same column"},
    {BARE, {.columns = "age"}, "there is no header"},
    {BARE, {.exclude = "3-5"}, "--exclude: '3-5' is beyond the last column"},
    {BARE, {.columns = "0"}, "give a number from 1 to 4"},
    {BARE, {.exclude = "1-4"}, "leaves no column"},
    {"a,a\n1,2\n", {.columns = "a"}, "2 columns are called 'a'"},
    {"0 1:1\n", {.columns = "1"}, "not for sparse files"},
    {"x,w\n1,1\n2,-1\n", {.weights = "w"}, "line 3: column 2 (w): a weight must be finite and not"},
    {"x,w\n1,1\n2,inf\n", {.weights = "w"}, "line 3: column 2 (w): 'inf'"},
    {"x,w\n1,1\n2,two\n", {.weights = "w", .missing = MISSING_SKIP}, "line 3: column 2 (w): 'two'"},
    {"x,w\n1,\n",
     {.weights = "w", .missing = MISSING_MEAN},
     "line 2: column 2 (w): the weight is missing"},
    {"x,y\n1,2\n3,4o\n", {.missing = MISSING_SKIP}, "line 3: column 2 (y): '4o' is not a number"},
    {"x,y\n1,2\n3,#DIV/0!\n", {.missing = MISSING_MEAN}, "'#DIV/0!' is not a number"},
};

static struct input_options with_header(const struct choice *choice)
{
    struct input_options options = choice->options;
    options.header = strcmp(choice->text, NAMED) == 0 ? HEADER_PRESENT : HEADER_AUTO;
    return options;
}

START_TEST(columns_are_chosen_by_name_or_number)
{
    const struct input_options options = with_header(&choices[_i]);
    scratch_write_text("d.csv", choices[_i].text);
    scratch_assert_rows(scratch_read("d.csv", &options), choices[_i].outcome);
}
END_TEST

START_TEST(a_bad_choice_is_refused)
{
    const struct input_options options = with_header(&refusals[_i]);
    scratch_write_text("d.csv", refusals[_i].text);
    scratch_assert_refused_with("d.csv", &options, refusals[_i].outcome);
}
END_TEST

static void assert_id(const struct table *table, size_t row, const char *expected)
{
    size_t size = 0;
    const char *id = table_ids(table, row, 1, &size);
    ck_assert_uint_eq(size, strlen(expected));
    ck_assert_mem_eq(id, expected, size);
}

START_TEST(ids_are_kept_byte_for_byte)
{
    scratch_write_text("d.csv", ",x,ID\n0,1,007\n1,2,\" a \"\"b\"\"\n\xE9\"\n2,3,\n3,4,1e3\n");
    const struct input *input = scratch_read("d.csv", NULL);
    ck_assert_str_eq(input->id_name, "ID");
    assert_id(input->parts, 0, "007");
    assert_id(input->parts, 1, " a \"b\"\n\xE9");
    assert_id(input->parts, 2, "");
    assert_id(input->parts, 3, "1e3");
    input = scratch_read("d.csv", &(struct input_options){.exclude = "id,1"});
    ck_assert(!input->id_name && !table_has_ids(input->parts));
    ck_assert_str_eq(input->left_out[1].reason, "excluded");
}
END_TEST

START_TEST(gaps_keep_their_places)
{
    scratch_write_text("a.csv", "x,none,y\n1,,\n2,,NaN\n");
    scratch_write_text("b.csv", "y,x,none\n5,n/a,\n");
    const struct input *input =
        scratch_read("a.csv b.csv", &(struct input_options){.missing = MISSING_MEAN});
    scratch_assert_rows(input, "1,nan\n2,nan\nnan,5\n");
    ck_assert_str_eq(input->left_out->reason, "empty");
    ck_assert_str_eq(input->column_names.items[1], "y");
}
END_TEST

START_TEST(a_row_without_a_weight_is_one_to_skip)
{
    scratch_write_text("d.csv", "x,w,y\n1,0.5,2\n3,,4\n");
    scratch_write_text("w.txt", "weight\n2\nnan\n");
    struct input_options options = {.weights = "w", .missing = MISSING_SKIP};
    const struct input *input = scratch_read("d.csv", &options);
    scratch_assert_rows(input, "1,2\nnan,nan\n");
    ck_assert(input->parts->weights[0] == 0.5 && input->parts->weights[1] == 0);

    options = (struct input_options){.weights_file = "w.txt", .exclude = "w"};
    scratch_assert_refused_with("d.csv", &options,
                                "w.txt, row 2, column 'weight': the weight is missing");
    options.missing = MISSING_SKIP;
    input = scratch_read("d.csv", &options);
    scratch_assert_rows(input, "1,2\nnan,nan\n");
    ck_assert(input->parts->weights[0] == 2 && input->parts->weights[1] == 0);
}
END_TEST

START_TEST(a_weights_file_covers_all_parts_exactly)
{
    const struct input_options options = {.weights_file = "w.txt"};
    scratch_write_text("d.svm", "0 1:1\n0 2:1\n");
    scratch_write_text("w.txt", "1\n2\n3\n4\n");
    ck_assert(scratch_read("d.svm d.svm", &options)->parts->weights[2] == 3);
    scratch_assert_refused_with("d.svm", &options, "4 weights, but there are fewer rows");
    scratch_assert_refused_with("d.svm d.svm d.svm", &options,
                                "4 weights, but there are more rows");
    scratch_write_text("w.txt", "1,1\n2,2\n");
    scratch_assert_refused_with("d.svm", &options, "one column");
}
END_TEST

START_TEST(parts_need_only_the_columns_chosen)
{
    scratch_write_text("a.csv", "a,b\n1,2\n");
    scratch_write_text("b.csv", "c,b,a\n9,4,3\n");
    scratch_write_text("bare.csv", "5,6\n");
    scratch_assert_refused("a.csv b.csv", "b.csv: column 'c' is not in a.csv");
    scratch_assert_refused("bare.csv a.csv", "a.csv: it has a header, but bare.csv has none");
    scratch_assert_rows(
        scratch_read("a.csv b.csv bare.csv", &(struct input_options){.columns = "b,a"}),
        "2,1\n4,3\n6,5\n");
}
END_TEST

void add_tests(TCase *tests)
{
    scratch_attach(tests);
    tcase_add_loop_test(tests, columns_are_chosen_by_name_or_number, 0, COUNT_OF(choices));
    tcase_add_loop_test(tests, a_bad_choice_is_refused, 0, COUNT_OF(refusals));
    tcase_add_test(tests, ids_are_kept_byte_for_byte);
    tcase_add_test(tests, gaps_keep_their_places);
    tcase_add_test(tests, a_row_without_a_weight_is_one_to_skip);
    tcase_add_test(tests, a_weights_file_covers_all_parts_exactly);
    tcase_add_test(tests, parts_need_only_the_columns_chosen);
}

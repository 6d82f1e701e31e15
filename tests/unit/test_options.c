#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/base/options.h"
#include "tests/unit/suite.h"

#define ASSERT_CONTAINS(text, part) ck_assert_msg(strstr(text, part), "no '%s' in: %s", part, text)

static bool quiet;
static const char *place;
static uint64_t count = 7, seed;
static double share;
static size_t memory;
static unsigned colour;

static const struct option_spec options[] = {
    {.help = "General"},
    {"quiet", 'q', .flag = &quiet, .help = "say less"},
    {"place", 0, "DIR", .text = &place, .environment = "TEST_PLACE", .help = "where"},
    {"count", 'n', "N", .whole = &count, .least = 1, .most = 99, .help = "how many"},
    {"seed", 0, "N", .whole = &seed, .environment = "TEST_SEED", .help = "the seed"},
    {"share", 0, "X", .real = &share, .help = "how much"},
    {"memory", 0, "SIZE", .size = &memory, .help = "how large"},
    {"colour", 0, "NAME", .choice = &colour,
     .choices = (const char *const[]){"red", "green", "blue", NULL}, .help = "the paint"},
};

static struct command_line line;
static struct error error;

static void reset(void)
{
    line = (struct command_line){.usage = "test FILE...",
                                 .options = options,
                                 .option_count = COUNT_OF(options),
                                 .takes_operands = true};
}

static bool parse(const char *words)
{
    static char copy[256], *argv[32];
    int argc = 0;
    snprintf(copy, sizeof copy, "test %s", words);
    for (char *rest = copy; rest;)
        argv[argc++] = strsep(&rest, " ");
    return options_parse(&line, argc, argv, &error);
}

START_TEST(every_type_is_stored)
{
    ck_assert(parse("a -qn12 --place=x --seed 18446744073709551615 - --share 1e-3 --memory 3g "
                    "--colour blue -- --b"));
    ck_assert(quiet && count == 12 && seed == UINT64_MAX && share == 1e-3 && colour == 2);
    ck_assert_str_eq(place, "x");
    ck_assert_uint_eq(memory, 3072 * MIB);
    ck_assert_uint_eq(line.operand_count, 3);
    ck_assert_str_eq(line.operands[1], "-");
    ck_assert_str_eq(line.operands[2], "--b");
}
END_TEST

START_TEST(a_size_may_be_a_share_of_the_memory)
{
    ck_assert(parse("--memory 25%"));
    ck_assert_double_eq_tol((double)memory, (double)memory_size() / 4, 100);
}
END_TEST

START_TEST(the_command_line_beats_the_environment)
{
    setenv("TEST_PLACE", "outside", 1);
    setenv("TEST_SEED", "5", 1);
    ck_assert(parse("--place inside"));
    ck_assert_str_eq(place, "inside");
    ck_assert(seed == 5 && options_given(&line, &seed) && !options_given(&line, &count));
    reset();
    setenv("TEST_SEED", "five", 1);
    ck_assert(!parse("a"));
    ASSERT_CONTAINS(error.message, "TEST_SEED: 'five'");
}
END_TEST

static const struct {
    const char *words, *message;
} refusals[] = {
    {"--seed -1", "--seed: '-1' is not a whole number"},
    {"--seed 18446744073709551616", "not a whole number"},
    {"-n 3x", "-n: '3x'"},
    {"-n 0", "-n: must be from 1 to 99, not 0"},
    {"--count 100", "--count: must be from 1 to 99"},
    {"--share nan", "--share: 'nan' is not a finite number"},
    {"--share 0,5", "not a finite number"},
    {"--share -1", "at least 0"},
    {"--memory 5Q", "not a size"},
    {"--memory 101%", "not a size"},
    {"--memory 99999999999T", "not a size"},
    {"--colour pink", "must be red, green or blue, not 'pink'"},
    {"--place", "--place: needs a value"},
    {"--place=", "--place: needs a value"},
    {"--place --quiet", "--place: needs a value"},
    {"--quiet=1", "--quiet: takes no value"},
    {"--loud", "unknown option '--loud'"},
    {"-zq", "unknown option '-z'"},
};

START_TEST(a_refusal_names_the_option)
{
    ck_assert(!parse(refusals[_i].words));
    ck_assert_int_eq(error.kind, ERROR_INPUT);
    ASSERT_CONTAINS(error.message, refusals[_i].message);
}
END_TEST

START_TEST(missing_options_and_stray_operands_are_refused)
{
    const struct option_spec needed = {"place", .text = &place, .required = true};
    line = (struct command_line){.options = &needed, .option_count = 1};
    ck_assert(!parse("--"));
    ASSERT_CONTAINS(error.message, "--place is required");
    ck_assert(!parse("--place x stray"));
    ASSERT_CONTAINS(error.message, "unexpected argument 'stray'");
}
END_TEST

START_TEST(help_comes_from_the_table)
{
    char help[2048];
    FILE *stream = fmemopen(help, sizeof help, "w");
    options_print_help(&line, stream);
    fclose(stream);
    ASSERT_CONTAINS(help, "General:\n");
    ASSERT_CONTAINS(help, "  -n, --count N         how many (default 7)\n");
    ASSERT_CONTAINS(help, "red, green or blue (default red)");
    ASSERT_CONTAINS(help, "[$TEST_PLACE]");
}
END_TEST

START_TEST(a_list_is_repeated_or_joined_by_colons)
{
    static struct option_list paths;
    line.options = &(struct option_spec){"path", .list = &paths, .environment = "TEST_PATH"};
    line.option_count = 1;
    setenv("TEST_PATH", ":a::b/c", true);
    ck_assert(parse(_i ? "--path x:y --path z" : "file"));
    ck_assert_uint_eq(paths.count, 2);
    ck_assert_str_eq(paths.items[0], _i ? "x:y" : "a");
    ck_assert_str_eq(paths.items[1], _i ? "z" : "b/c");
    free(paths.storage);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, reset, NULL);
    tcase_add_test(tests, every_type_is_stored);
    tcase_add_test(tests, a_size_may_be_a_share_of_the_memory);
    tcase_add_test(tests, the_command_line_beats_the_environment);
    tcase_add_loop_test(tests, a_refusal_names_the_option, 0, COUNT_OF(refusals));
    tcase_add_test(tests, missing_options_and_stray_operands_are_refused);
    tcase_add_test(tests, help_comes_from_the_table);
    tcase_add_loop_test(tests, a_list_is_repeated_or_joined_by_colons, 0, 2);
}

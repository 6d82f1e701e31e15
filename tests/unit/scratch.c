#include "tests/unit/scratch.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/format/results.h"

struct pool *scratch_pool;

static char *directory;
static struct input inputs[8];
static size_t input_count;

static void set_up(void)
{
    directory = alloc_printf("%s/lloyd-test-XXXXXX", P_tmpdir);
    ck_assert(mkdtemp(directory) && chdir(directory) == 0);
    scratch_pool = pool_new(3);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static void tear_down(void)
{
    while (input_count)
        input_free(&inputs[--input_count]);
    pool_free(scratch_pool);
    ck_assert(chdir("/") == 0 && nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0);
    free(directory);
}

void scratch_attach(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
}

void scratch_write(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "w");
    ck_assert(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

void scratch_write_text(const char *path, const char *text)
{
    scratch_write(path, text, strlen(text));
}

const char *scratch_contents(const char *path, size_t *size)
{
    static char bytes[4096];
    FILE *file = fopen(path, "r");
    ck_assert_ptr_nonnull(file);
    const size_t got = fread(bytes, 1, sizeof bytes - 1, file);
    fclose(file);
    bytes[got] = '\0';
    if (size)
        *size = got;
    return bytes;
}

static bool try_read(const char *paths, const struct input_options *options, struct error *error)
{
    const char *list[8];
    size_t count = 0;
    char *copy = alloc_printf("%s", paths);
    for (char *rest = copy; rest;)
        list[count++] = strsep(&rest, " ");
    ck_assert_uint_lt(input_count, COUNT_OF(inputs));
    const bool ok = input_read(&inputs[input_count++], list, count,
                               options ? options : &(struct input_options){0}, scratch_pool, error);
    free(copy);
    return ok;
}

struct input *scratch_read(const char *paths, const struct input_options *options)
{
    struct error error = {0};
    const bool ok = try_read(paths, options, &error);
    ck_assert_msg(ok, "%s", error.message);
    return &inputs[input_count - 1];
}

void scratch_assert_refused(const char *paths, const char *words)
{
    scratch_assert_refused_with(paths, NULL, words);
}

void scratch_assert_refused_with(const char *paths, const struct input_options *options,
                                 const char *words)
{
    struct error error = {0};
    ck_assert_msg(!try_read(paths, options, &error), "read, but wanted: %s", words);
    ck_assert_int_eq(error.kind, ERROR_INPUT);
    ASSERT_CONTAINS(error.message, words);
    input_free(&inputs[--input_count]);
}

void scratch_assert_rows(const struct input *input, const char *rows)
{
    char text[1024] = "";
    struct error error;
    FILE *stream = fmemopen(text, sizeof text, "w");
    for (size_t i = 0; i < input->part_count; i++)
        results_write_centroids(stream, RESULT_CSV, &input->parts[i], &(struct string_list){0},
                                &error);
    fclose(stream);
    ck_assert_str_eq(text, rows);
}

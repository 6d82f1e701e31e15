/* Finding the row that a point in the error falls in. */
#include "common/base/numbers.h"
#include "common/engine/seeding.h"
#include "tests/unit/suite.h"

enum {
    ROWS = 700
};

/* Every third row is on the seed, and one is so far out that doubles lose the others. */
START_TEST(each_row_owns_exactly_its_share_of_the_error)
{
    double values[ROWS];
    for (int r = 0; r < ROWS; r++)
        values[r] = r == 300 ? 1e30 : r % 3 * (1 + r / 7.0);
    const struct shard shard = {.offset = 50, .rows = table_over(VALUE_F64, ROWS, 1, values)};
    struct view *view = view_new(&(struct engine){.kernel = kernel_supported(0)}, &shard, 1, NULL);
    struct search *search = search_new(view);
    struct seeding *seeding = seeding_new(search);
    const struct table seed = table_over(VALUE_F64, 1, 1, &(double){0});
    ck_assert(seeding_add(seeding, &seed));

    struct exact running = {0};
    for (size_t r = 0; r < ROWS; r++) {
        if (values[r] == 0)
            continue;
        struct exact start = running, middle = running;
        exact_add(&middle, values[r] * values[r] / 2);
        exact_add(&running, values[r] * values[r]);
        struct exact end = running;
        exact_add(&end, -0x1p-1074);
        const struct exact targets[] = {start, middle, end};
        for (size_t t = 0; t < COUNT_OF(targets); t++)
            ck_assert_uint_eq(seeding_find(seeding, 0, targets[t]), shard.offset + r);
    }
    const struct exact error = seeding_error(seeding, 0);
    ck_assert(!exact_less(&error, &running) && !exact_less(&running, &error));
    seeding_free(seeding);
    search_free(search);
    view_free(view);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, each_row_owns_exactly_its_share_of_the_error);
}

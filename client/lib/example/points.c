/* Clusters six points on the master that $LLOYD_MASTER names.
 *
 *     cc points.c -o points $(pkg-config --cflags --libs lloyd) */
#include <lloyd.h>
#include <stdio.h>
#include <stdlib.h>

#define DATASET "example-points"
#define ROWS 6

struct point {
    double x, y;
};

static const struct point points[ROWS] = {{0, 0}, {9, 9}, {0, 3}, {9, 6}, {3, 0}, {6, 9}};

static void print(const struct lloyd_result *result, const int32_t *labels)
{
    const struct point *centroids = result->centroids.values;
    for (size_t w = 0; w < result->warning_count; w++)
        fprintf(stderr, "warning: %s\n", result->warnings[w]);
    for (size_t r = 0; r < ROWS; r++)
        printf("(%g, %g) is near (%g, %g)\n", points[r].x, points[r].y, centroids[labels[r]].x,
               centroids[labels[r]].y);
    printf("cost %g\n", result->cost);
}

static bool fit_and_print(struct lloyd_client *client, struct lloyd_error *error)
{
    const struct lloyd_fit fit = lloyd_default_fit(2);
    uint64_t job;
    if (!lloyd_submit(client, DATASET, &fit, &job, error))
        return false;
    struct lloyd_result *result = lloyd_wait(client, job, error);
    int32_t labels[ROWS];
    const bool done = result && lloyd_read_labels(client, result, labels, error);
    if (done)
        print(result, labels);
    lloyd_free_result(result);
    return done;
}

static bool cluster(struct lloyd_client *client, struct lloyd_error *error)
{
    const struct lloyd_table rows = {LLOYD_DOUBLE, ROWS, 2, .values = points};
    if (!lloyd_add_dataset(client, DATASET, &rows, error))
        return false;
    const bool done = fit_and_print(client, error);
    return lloyd_remove_dataset(client, DATASET, error) && done;
}

int main(void)
{
    const struct lloyd_options options = {.master = getenv("LLOYD_MASTER"),
                                          .key = getenv("LLOYD_KEY"),
                                          .master_key = getenv("LLOYD_MASTER_KEY")};
    struct lloyd_error error;
    struct lloyd_client *client = lloyd_open(&options, &error);
    const bool done = client && cluster(client, &error);
    lloyd_close(client);
    if (!done)
        fprintf(stderr, "points: %s\n", error.message);
    return done ? EXIT_SUCCESS : (int)error.kind;
}

/* --allow-path holds even if a link appears between the check and the open. */

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "tests/unit/scratch.h"
#include "worker/vault/fence.h"

static const char *swapped; /* with "link", as soon as the next path has been resolved */

/* Stands in for the C library's, to make the swap at the worst moment.
 * NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
char *realpath(const char *restrict path, char *restrict resolved)
{
    char *(*real)(const char *, char *) = dlsym(RTLD_NEXT, "realpath");
    resolved = real(path, resolved);
    ck_assert(!swapped || (rename(swapped, "old") == 0 && rename("link", swapped) == 0));
    swapped = NULL;
    return resolved;
}

static const struct {
    const char *name, *target;
} swaps[] = {{"allowed/part", "../outside"}, {"allowed/part/d.csv", "../../outside/d.csv"}};

START_TEST(a_link_swapped_in_after_the_check_is_not_followed)
{
    ck_assert(!mkdir("allowed", 0700) && !mkdir("allowed/part", 0700) && !mkdir("outside", 0700));
    scratch_write_text("allowed/part/d.csv", "1\n");
    scratch_write_text("outside/d.csv", "2\n");
    ck_assert(symlink(swaps[_i].target, "link") == 0);
    struct fence fence;
    struct error error;
    ck_assert(fence_init(&fence, &(const char *){"allowed"}, 1, &error));
    char *path = alloc_printf("%spart/d.csv", fence.folders.items[0]);
    const int before = fence_open(&fence, path, &error);
    ck_assert(before >= 0 && close(before) == 0);

    swapped = swaps[_i].name;
    ck_assert_int_eq(fence_open(&fence, path, &error), -1);
    ck_assert_str_eq(scratch_contents(path, NULL), "2\n");
    free(path);
    fence_free(&fence);
}
END_TEST

static bool opens(const struct gateway *gateway, const char *name)
{
    char *path = alloc_printf("%s%s", gateway->fence->folders.items[0], name);
    const int descriptor = gateway->opener.open(&gateway->opener, path, &(struct error){0});
    free(path);
    return descriptor >= 0 && close(descriptor) == 0;
}

START_TEST(a_folder_that_is_held_open_leads_nowhere_else)
{
    ck_assert(!mkdir("allowed", 0700) && !mkdir("outside", 0700));
    scratch_write_text("allowed/a", "1\n");
    scratch_write_text("outside/b", "2\n");
    ck_assert(!symlink("a", "allowed/near") && !symlink("../outside/b", "allowed/far"));
    struct fence fence;
    ck_assert(fence_init(&fence, &(const char *){"allowed"}, 1, &(struct error){0}));
    struct gateway *gateway = gateway_new(&fence);
    ck_assert(opens(gateway, "a") && opens(gateway, "near"));
    ck_assert(!opens(gateway, "far") && !opens(gateway, "..") && !opens(gateway, "b"));
    ck_assert(!opens(gateway, "../outside/b") && !opens(gateway, "b") && opens(gateway, "a"));
    gateway_free(gateway);
    fence_free(&fence);
}
END_TEST

void add_tests(TCase *tests)
{
    scratch_attach(tests);
    tcase_add_loop_test(tests, a_link_swapped_in_after_the_check_is_not_followed, 0, 2);
    tcase_add_test(tests, a_folder_that_is_held_open_leads_nowhere_else);
}

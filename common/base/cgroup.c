#include "common/base/cgroup.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"

/* Where a limit is written. Its period, if any, follows the amount or has a file of its own. */
struct setting {
    const char *controller; /* "" in version 2 */
    const char *amount, *period;
};

/* Frees `path`. */
static FILE *open_text(char *path)
{
    FILE *file = fopen(path, "re");
    free(path);
    return file;
}

static bool is_listed(const char *word, const char *list)
{
    for (size_t length;; list += length + 1) {
        length = strcspn(list, ",");
        if (length == strlen(word) && strncmp(list, word, length) == 0)
            return true;
        if (!list[length])
            return false;
    }
}

/* The first number in a file over the second, if any. INFINITY for "max", -1 or no file. */
static double read_ratio(const char *folder, const char *name)
{
    FILE *file = open_text(alloc_printf("%s/%s", folder, name));
    if (!file)
        return INFINITY;
    char line[64], *rest = NULL;
    const double amount = strtod(fgets(line, sizeof line, file) ? line : "", &rest);
    fclose(file);
    return amount > 0 ? amount / fmax(strtod(rest, NULL), 1) : INFINITY;
}

static double limit_in(const char *root, const char *group, struct setting setting)
{
    char *folder = alloc_printf("%s/sys/fs/cgroup/%s%s", root, setting.controller, group);
    const double amount = read_ratio(folder, setting.amount);
    const double period =
        setting.period && isfinite(amount) ? read_ratio(folder, setting.period) : 1;
    free(folder);
    return isfinite(period) ? amount / period : INFINITY;
}

/* Of a group and those above it. One outside our namespace is not under any that we can see. */
static double tightest_from(const char *root, char *group, struct setting setting)
{
    double limit = INFINITY;
    char *end = strncmp(group, "/..", 3) == 0 ? NULL : group + (group[1] ? strlen(group) : 0);
    for (; end; end = strrchr(group, '/')) {
        *end = '\0';
        limit = fmin(limit_in(root, group, setting), limit);
    }
    return limit;
}

/* Our groups are in lines like "4:cpu,cpuacct:/group". */
static double tightest(const char *root, struct setting version1, struct setting version2)
{
    FILE *file = open_text(alloc_printf("%s/proc/self/cgroup", root));
    if (!file)
        return INFINITY;
    double limit = INFINITY;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        if (rest && *rest == '/' && (!*controllers || is_listed(version1.controller, controllers)))
            limit =
                fmin(tightest_from(root, strsep(&rest, "\n"), *controllers ? version1 : version2),
                     limit);
    }
    free(line);
    fclose(file);
    return limit;
}

double cgroup_memory(const char *root)
{
    return tightest(root, (struct setting){"memory", "memory.limit_in_bytes", NULL},
                    (struct setting){"", "memory.max", NULL});
}

double cgroup_processors(const char *root)
{
    return ceil(tightest(root, (struct setting){"cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us"},
                         (struct setting){"", "cpu.max", NULL}));
}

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

static bool is_listed(const char *word, char *list)
{
    while (list)
        if (strcmp(strsep(&list, ","), word) == 0)
            return true;
    return false;
}

/* From a line like "4:cpu,cpuacct:/group", or NULL. The caller frees it. */
static char *our_group(const char *root, const char *controller)
{
    FILE *file = open_text(alloc_printf("%s/proc/self/cgroup", root));
    if (!file)
        return NULL;
    char *line = NULL, *group = NULL;
    for (size_t capacity = 0; !group && getline(&line, &capacity, file) > 0;) {
        char *rest = line;
        strsep(&rest, ":");
        if (is_listed(controller, strsep(&rest, ":")) && rest)
            group = alloc_printf("%s", strsep(&rest, "\n"));
    }
    free(line);
    fclose(file);
    return group;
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
    const double period = setting.period ? read_ratio(folder, setting.period) : 1;
    free(folder);
    return isfinite(period) ? amount / period : INFINITY;
}

static double tightest(const char *root, struct setting setting)
{
    char *group = our_group(root, setting.controller);
    /* A group outside our namespace is not under any that we can see. */
    const bool visible = group && strncmp(group, "/..", 3) != 0;
    double limit = INFINITY;
    for (char *end = visible ? strchr(group, '\0') : NULL; end; end = strrchr(group, '/')) {
        *end = '\0';
        limit = fmin(limit_in(root, group, setting), limit);
    }
    free(group);
    return limit;
}

double cgroup_memory(const char *root)
{
    return fmin(tightest(root, (struct setting){"", "memory.max", NULL}),
                tightest(root, (struct setting){"memory", "memory.limit_in_bytes", NULL}));
}

double cgroup_processors(const char *root)
{
    return ceil(
        fmin(tightest(root, (struct setting){"", "cpu.max", NULL}),
             tightest(root, (struct setting){"cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us"})));
}

#include "common/base/cgroup.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"

#define V2_PREFIX "0::"

/* What follows the prefix on the first line that has it, or NULL. Frees `path`. */
static char *read_after(char *path, const char *prefix)
{
    FILE *file = fopen(path, "re");
    free(path);
    if (!file)
        return NULL;
    char *line = NULL, *rest = NULL;
    size_t capacity = 0;
    while (!rest && getline(&line, &capacity, file) > 0) {
        line[strcspn(line, "\n")] = '\0';
        if (strncmp(line, prefix, strlen(prefix)) == 0)
            rest = alloc_printf("%s", line + strlen(prefix));
    }
    free(line);
    fclose(file);
    return rest;
}

/* "max" reads as 0, like anything else that is no number. */
static double limit_in(const char *root, const char *group, const char *name)
{
    char *text = read_after(alloc_printf("%s/sys/fs/cgroup%s/%s", root, group, name), "");
    if (!text)
        return INFINITY;
    char *rest = NULL;
    const double amount = strtod(text, &rest), period = strtod(rest, NULL);
    free(text);
    return amount > 0 ? amount / fmax(period, 1) : INFINITY;
}

double cgroup_limit(const char *root, const char *name)
{
    char *group = read_after(alloc_printf("%s/proc/self/cgroup", root), V2_PREFIX);
    /* A group outside our namespace is not under any that we can see. */
    const bool visible = group && strncmp(group, "/..", 3) != 0;
    double limit = INFINITY;
    for (char *end = visible ? strchr(group, '\0') : NULL; end; end = strrchr(group, '/')) {
        *end = '\0';
        limit = fmin(limit_in(root, group, name), limit);
    }
    free(group);
    return limit;
}

double cgroup_processors(const char *root)
{
    return ceil(cgroup_limit(root, "cpu.max"));
}

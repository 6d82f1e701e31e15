/* The limits that cgroups, of version 1 or 2, put on this process: the tightest over its group and
 * that group's ancestors, or INFINITY. `root` is the folder that holds proc/ and sys/, which is ""
 * but in tests. */
#pragma once

/* In bytes. */
double cgroup_memory(const char *root);

/* The processors that the quota would keep busy, rounded up. */
double cgroup_processors(const char *root);

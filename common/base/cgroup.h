/* The limits that cgroup v2 puts on this process. `root` is the folder that holds proc/ and sys/,
 * which is "" but in tests. */
#pragma once

/* The tightest limit in a file such as memory.max, over our group and its ancestors, or INFINITY.
 * A quota is divided by its period. */
double cgroup_limit(const char *root, const char *name);

/* The processors that the quota would keep busy, rounded up, or INFINITY. */
double cgroup_processors(const char *root);

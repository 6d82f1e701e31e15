/* The folders under --allow-path, and the only way in which a worker opens what it imports. */
#pragma once

#include "common/format/input.h"

struct fence {
    struct opener opener;       /* of regular files */
    struct string_list folders; /* resolved, each ending in a slash */
};

/* Free the fence even after a failure. */
bool fence_init(struct fence *fence, const char *const *folders, size_t count, struct error *error);

/* Whether the path leads to something within the folders, once every link and `..` is resolved. */
bool fence_admits(const struct fence *fence, const char *path, struct error *error);

/* Opens such a path for reading, whatever it is, without waiting. Returns -1 on failure. */
int fence_open(const struct fence *fence, const char *path, struct error *error);

void fence_free(struct fence *fence);

/* The folders under --allow-path, and the only way in which a worker opens what it imports. */
#pragma once

#include <pthread.h>

#include "common/format/input.h"

struct fence {
    struct string_list folders; /* resolved, each ending in a slash */
};

/* Free the fence even after a failure. */
bool fence_init(struct fence *fence, const char *const *folders, size_t count, struct error *error);

/* Whether the path leads to something within the folders, once every link and `..` is resolved. */
bool fence_admits(const struct fence *fence, const char *path, struct error *error);

/* Opens such a path for reading, whatever it is, without waiting. Returns -1 on failure. */
int fence_open(const struct fence *fence, const char *path, struct error *error);

void fence_free(struct fence *fence);

/* Opens the regular files of one errand, on any thread. It holds the latest one's folder open, so
 * that the others there take one system call each. */
struct gateway {
    struct opener opener;
    const struct fence *fence;
    pthread_mutex_t lock;
    char *folder;   /* as its path spelt it, or NULL */
    int descriptor; /* of that, or -1 */
};

struct gateway *gateway_new(const struct fence *fence);
void gateway_free(struct gateway *gateway);

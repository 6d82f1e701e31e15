/* Where a command's jobs run, on a master's cluster or on one in this process, and how their rows
 * get there. */
#pragma once

#include "client/cli/data/reading.h"
#include "client/embedded/embedded.h"

struct venue {
    const char *const *paths; /* the DATA of the command line */
    size_t path_count;
    const char *dataset; /* the NAME if that is @NAME, or else NULL */
    bool is_embedded;
    uint64_t threads; /* for each worker; 0 shares out the processors */
    size_t memory;    /* for the whole process; 0 leaves it to the cgroup or the machine */
    struct embedded_options options;
    struct embedded *embedded; /* between venue_embed() and venue_leave() */
};

/* Declares the options for connecting, and for doing without. The venue must not move. */
void venue_declare(struct venue *venue, struct call *call);

/* After parsing. DATA is the operands from `first` on. Refuses options that do not suit it. */
bool venue_settle(struct venue *venue, const struct call *call, size_t first,
                  const Lloyd__Reading *reading, struct error *error);

/* As many threads as the user lets this process have. An embedded cluster will borrow them. */
struct pool *venue_new_pool(struct venue *venue);

/* Both dial the master and set the dataset's id. The first looks up @NAME. The second starts a
 * cluster that borrows the parts. */
bool venue_find_dataset(const struct venue *venue, struct call *call, struct input *outline,
                        uint64_t *dataset, struct error *error);
bool venue_embed(struct venue *venue, struct call *call, const struct table *parts, size_t count,
                 uint64_t *dataset, struct error *error);

/* Hangs up. If a signal came, it cancels `job`, which may be NULL, and does not return. */
void venue_leave(struct venue *venue, struct call *call, const Lloyd__JobInfo *job, bool detached);

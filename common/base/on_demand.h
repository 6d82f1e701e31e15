/* Shared libraries that are loaded when they are first used. One that brings a dozen others takes
 * as long to load as a small job does to run, and most jobs have no use for it.
 *
 * A file defines each function that the program calls with ON_DEMAND(), and is linked in the
 * library's place. The linker asks for any that are missing. Any thread may make the calls. */
#pragma once

#include "common/base/error.h"

struct on_demand {
    const char *soname;
    void *_Atomic handle;
};

/* For a caller that can do without the library. Its functions end the process if they must. */
bool on_demand_load(struct on_demand *library, struct error *error);

void *on_demand_find(struct on_demand *library, const char *function);

#define ON_DEMAND(library, result, name, parameters, ...)                                          \
    result name parameters                                                                         \
    {                                                                                              \
        static void *_Atomic found;                                                                \
        if (!found)                                                                                \
            found = on_demand_find(&(library), #name);                                             \
        return ((__typeof__(&(name)))found)(__VA_ARGS__);                                          \
    }

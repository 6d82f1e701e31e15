#include "common/base/on_demand.h"

#include <dlfcn.h>
#include <err.h>
#include <unistd.h>

bool on_demand_load(struct on_demand *library, struct error *error)
{
    void *handle = library->handle ? library->handle : dlopen(library->soname, RTLD_LAZY);
    if (!handle)
        return error_set(error, ERROR_FAILED, "%s", dlerror());
    library->handle = handle;
    return true;
}

void *on_demand_find(struct on_demand *library, const char *function)
{
    struct error error;
    const bool loaded = on_demand_load(library, &error);
    void *found = loaded ? dlsym(library->handle, function) : NULL;
    if (found)
        return found;
    warnx("%s", loaded ? dlerror() : error.message);
    _exit(ERROR_FAILED);
}

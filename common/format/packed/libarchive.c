#include "common/format/packed/libarchive.h"

#include <dlfcn.h>
#include <pthread.h>

#define SONAME "libarchive.so.13"
_Static_assert(ARCHIVE_VERSION_NUMBER / 1000000 == 3, "another version may have another soname");

static struct libarchive functions;
static struct error failure;

static void load(void)
{
    void *library = dlopen(SONAME, RTLD_LAZY | RTLD_LOCAL);
    bool found = library != NULL;
#define LOOK_UP(function) found = found && (functions.function = dlsym(library, #function));
    LIBARCHIVE_FUNCTIONS(LOOK_UP)
    if (!found)
        error_set(&failure, ERROR_FAILED, "decompressing it needs libarchive: %s", dlerror());
}

const struct libarchive *libarchive_load(struct error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (!failure.kind)
        return &functions;
    *error = failure;
    return NULL;
}

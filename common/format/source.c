#include "common/format/source.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/format/paths.h"

#define READ_SIZE (64 * KIB)

static bool map_file(struct source *source, int descriptor, struct error *error)
{
    const size_t size = (size_t)source->status.st_size;
    const void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED)
        return path_refuse(source->name, error);
    source->bytes = bytes;
    source->size = size;
    source->mapped = true;
    return true;
}

static bool read_stream(struct source *source, int descriptor, struct error *error)
{
    char *bytes = NULL;
    for (size_t capacity = 0;;) {
        /* The buffer grows by doubling. */
        if (source->size + READ_SIZE > capacity && !source_check_memory(source, capacity, 2, error))
            return false;
        source->bytes = bytes = alloc_reserve(bytes, &capacity, source->size + READ_SIZE, 1);
        const ssize_t got = read(descriptor, bytes + source->size, capacity - source->size);
        if (got <= 0)
            return got == 0 || path_refuse(source->name, error);
        source->size += (size_t)got;
    }
}

static bool load(struct source *source, int descriptor, struct error *error)
{
    if (fstat(descriptor, &source->status) != 0)
        return path_refuse(source->name, error);
    /* A script may have read a part of standard input already. */
    const bool whole_file = S_ISREG(source->status.st_mode) && source->status.st_size > 0 &&
                            lseek(descriptor, 0, SEEK_CUR) == 0;
    return whole_file ? map_file(source, descriptor, error)
                      : read_stream(source, descriptor, error);
}

bool source_open(struct source *source, const char *path, struct error *error)
{
    const bool standard = path_is_standard(path);
    *source = (struct source){.name = standard ? "standard input" : path};
    if (standard)
        return load(source, STDIN_FILENO, error);
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return path_refuse(path, error);
    const bool loaded = load(source, descriptor, error);
    close(descriptor);
    return loaded;
}

void source_close(struct source *source)
{
    if (source->mapped)
        munmap((void *)source->bytes, source->size);
    else
        free((void *)source->bytes);
    *source = (struct source){.name = source->name, .status = source->status};
}

bool source_check_memory(const struct source *source, size_t count, size_t size,
                         struct error *error)
{
    const size_t memory = memory_size();
    if (size == 0 || count <= memory / size)
        return true;
    return error_set(error, ERROR_INPUT,
                     "%s: too large to load into this machine's %zu MiB of memory; a .npy file of "
                     "float32 or float64 is read in place",
                     source->name, memory / MIB);
}

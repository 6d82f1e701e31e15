#include "common/format/source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/alloc.h"

#define READ_PER_TASK (4 * SOURCE_BLOCK)

/* Real data stays far below what even gzip can reach, and a decompression bomb does not. */
#define MOST_EXPANSION 1000
#define EXPANSION_ALLOWANCE (256 * SOURCE_BLOCK)

/* --- Descriptors --- */

struct file {
    int descriptor;
    struct stat status;
    uint64_t position;
    struct pool *pool;
};

/* Copying out of the page cache is work worth sharing. */
struct shared_read {
    const struct file *file;
    struct stripes stripes;
    char *to;
    atomic_flag failed;
    struct error *error;
};

bool source_refuse_changed(struct error *error)
{
    return error_set(error, ERROR_INPUT, "the file changed while it was being read");
}

static bool refuse_errno(struct error *error)
{
    return error_set(error, ERROR_INPUT, "%s", strerror(errno));
}

static bool read_at(const struct file *file, char *to, size_t size, uint64_t offset,
                    struct error *error)
{
    for (size_t done = 0; done < size;) {
        const ssize_t got = pread(file->descriptor, to + done, size - done, (off_t)(offset + done));
        if (got <= 0)
            return got ? refuse_errno(error) : source_refuse_changed(error);
        done += (size_t)got;
    }
    return true;
}

bool source_check_unchanged(const struct source *source, struct error *error)
{
    const struct file *file = source->state;
    struct stat now;
    if (fstat(file->descriptor, &now) != 0)
        return refuse_errno(error);
    return (now.st_size == file->status.st_size &&
            now.st_mtim.tv_sec == file->status.st_mtim.tv_sec &&
            now.st_mtim.tv_nsec == file->status.st_mtim.tv_nsec) ||
           source_refuse_changed(error);
}

static void read_stripe(void *context, size_t stripe, unsigned thread)
{
    (void)thread;
    struct shared_read *shared = context;
    const struct stripes stripes = shared->stripes;
    const size_t from = stripe * stripes.width;
    struct error error;
    if (!read_at(shared->file, shared->to + from, MIN(stripes.width, stripes.size - from),
                 stripes.offset + stripe * stripes.step, &error) &&
        !atomic_flag_test_and_set(&shared->failed))
        *shared->error = error;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): it misses the write through `shared`. */
bool source_gather(const struct source *source, struct stripes stripes, char *to,
                   struct error *error)
{
    struct shared_read shared = {source->state, stripes, to, ATOMIC_FLAG_INIT, error};
    pool_for(shared.file->pool, divide_up(stripes.size, stripes.width), read_stripe, &shared);
    return !atomic_flag_test_and_set(&shared.failed);
}

static ssize_t read_regular(struct source *source, char *to, size_t size, struct error *error)
{
    struct file *file = source->state;
    size = MIN(size, (uint64_t)file->status.st_size - file->position);
    if (size == 0)
        return source_check_unchanged(source, error) ? 0 : -1;
    const struct stripes stripes = {file->position, READ_PER_TASK, READ_PER_TASK, size};
    file->position += size;
    return source_gather(source, stripes, to, error) ? (ssize_t)size : -1;
}

static ssize_t read_pipe(struct source *source, char *to, size_t size, struct error *error)
{
    const ssize_t got = read(((struct file *)source->state)->descriptor, to, size);
    if (got < 0)
        refuse_errno(error);
    return got;
}

static void close_file(void *state)
{
    close(((struct file *)state)->descriptor);
    free(state);
}

static const struct source_kind regular_file = {read_regular, close_file};
static const struct source_kind pipe_or_device = {read_pipe, close_file};

static void begin(struct source *source, const struct source_kind *kind, void *state,
                  struct source *inner)
{
    *source = (struct source){.kind = kind, .state = state, .inner = inner};
    source->window.begin = source->window.end = region_reserve(&source->buffer, 0, 1);
}

bool source_open(struct source *source, int descriptor, struct pool *pool, struct error *error)
{
    struct file *file = alloc_zeroed(1, sizeof *file);
    *file = (struct file){.descriptor = descriptor, .pool = pool};
    begin(source, &pipe_or_device, file, NULL);
    if (fstat(descriptor, &file->status) != 0)
        return refuse_errno(error);
    /* A script may have read a part of standard input already. */
    if (S_ISREG(file->status.st_mode) && file->status.st_size > 0 &&
        lseek(descriptor, 0, SEEK_CUR) == 0)
        source->kind = &regular_file;
    return true;
}

bool source_open_again(struct source *twin, const struct source *source, struct error *error)
{
    const int descriptor = fcntl(((struct file *)source->state)->descriptor, F_DUPFD_CLOEXEC, 0);
    return descriptor < 0 ? refuse_errno(error) : source_open(twin, descriptor, NULL, error);
}

uint64_t source_skip(struct source *source, uint64_t most)
{
    struct file *file = source->state;
    const size_t held = MIN(most, span_size(source->window));
    const uint64_t unread = source->kind == &regular_file
                                ? MIN(most - held, source_file_size(source) - file->position)
                                : 0;
    source_drop(source, held);
    file->position += unread;
    source->dropped += unread;
    return held + unread;
}

uint64_t source_file_size(const struct source *source)
{
    return source->kind == &regular_file ? (uint64_t)((struct file *)source->state)->status.st_size
                                         : 0;
}

struct span source_map(const struct source *source)
{
    const size_t size = source_file_size(source);
    const char *bytes =
        mmap(NULL, size, PROT_READ, MAP_PRIVATE, ((struct file *)source->state)->descriptor, 0);
    if (bytes == MAP_FAILED)
        return (struct span){0};
    /* What is not cached yet then comes in large pages, which take far less time to map. */
    madvise((void *)bytes, size, MADV_HUGEPAGE);
    return (struct span){bytes, bytes + size};
}

/* --- The window --- */

void source_stack(struct source *source, const struct source_kind *kind, void *state)
{
    begin(source, kind, state, alloc_copy(source, 1, sizeof *source));
}

bool source_refuse_packed(const char *detail, struct error *error)
{
    return error_set(error, ERROR_INPUT, "the compressed data is cut off or damaged (%s)", detail);
}

static ssize_t produce(struct source *source, char *to, size_t size, struct error *error)
{
    const ssize_t got = source->kind->read(source, to, size, error);
    source->produced += (uint64_t)MAX(got, 0);
    if (!source->inner ||
        source->produced <= EXPANSION_ALLOWANCE + MOST_EXPANSION * source->inner->dropped)
        return got;
    error_set(
        error, ERROR_INPUT,
        "it expands beyond the limit of %d times its size; if that is right, decompress it first",
        MOST_EXPANSION);
    return -1;
}

static void move_to_front(struct source *source, size_t capacity)
{
    const size_t held = span_size(source->window);
    if (source->window.begin != source->buffer.bytes)
        memmove(source->buffer.bytes, source->window.begin, held);
    source->window.begin = region_reserve(&source->buffer, capacity, 1);
    source->window.end = source->window.begin + held;
}

static bool extend(struct source *source, size_t most, struct error *error)
{
    const ssize_t got = produce(source, (char *)source->window.end, most, error);
    source->window.end += MAX(got, 0);
    source->ended = got == 0;
    return got >= 0;
}

bool source_fill(struct source *source, size_t size, struct error *error)
{
    for (size_t held; (held = span_size(source->window)) < size && !source->ended;) {
        /* The buffer grows with what is there, not with what a header promises. */
        const size_t most = source_file_size(source)
                                ? source_file_size(source) - source->dropped + 1
                                : MAX(source->buffer.capacity, MAX(2 * held, SOURCE_BLOCK));
        const size_t room = clamp_size(size, SOURCE_BLOCK, most);
        move_to_front(source, room);
        if (!extend(source, room - held, error))
            return false;
    }
    return true;
}

bool source_make_room(struct source *source, size_t size, struct error *error)
{
    if (!source_fill(source, size, error))
        return false;
    if (source->inner && !source->ended)
        move_to_front(source, 2 * size);
    return true;
}

bool source_read_ahead(struct source *source, size_t size, struct error *error)
{
    const size_t room =
        (size_t)(source->buffer.bytes + source->buffer.capacity - source->window.end);
    const char *end = source->window.end + (source->inner ? MIN(size, room) : 0);
    while (source->window.end < end && !source->ended)
        if (!extend(source, (size_t)(end - source->window.end), error))
            return false;
    return true;
}

bool source_lines(struct source *source, size_t size, size_t least, struct span *lines,
                  struct error *error)
{
    for (size = MAX(size, 2 * least);; size *= 2) {
        size = MIN(size, SOURCE_MAX_LINE);
        if (!source_fill(source, size, error))
            return false;
        *lines = source->ended ? source->window : text_whole_lines(source->window);
        if (span_size(*lines) > least || source->ended)
            return true;
        if (size == SOURCE_MAX_LINE)
            return error_set(error, ERROR_INPUT, "%s longer than the limit of %zu MiB",
                             least ? "a quote does not close, or its row is" : "the line is",
                             SOURCE_MAX_LINE / MIB);
    }
}

void source_close(struct source *source)
{
    if (source->kind)
        source->kind->close(source->state);
    if (source->inner)
        source_close(source->inner);
    free(source->inner);
    region_free(&source->buffer);
    *source = (struct source){0};
}

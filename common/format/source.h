/* The bytes of one input, through a window that slides over them.
 *
 * Files are read, not mapped, so one that shrinks gives an error and not a signal. A source can
 * be put on top of another to decompress or recode it. Messages leave the file for the caller to
 * name. */
#pragma once

#include <sys/stat.h>
#include <sys/types.h>

#include "common/base/error.h"
#include "common/base/numbers.h"
#include "common/base/pool.h"
#include "common/format/region.h"
#include "common/format/text.h"

#define SOURCE_MAX_LINE (64 * MIB)

/* Windows and pieces are multiples of this. The fuzzers shrink it, to reach their edges. */
#ifndef SOURCE_BLOCK
#define SOURCE_BLOCK (64 * KIB)
#endif

struct source;

struct source_kind {
    /* Returns how many bytes it gave, 0 at the end, or -1. */
    ssize_t (*read)(struct source *source, char *to, size_t size, struct error *error);
    void (*close)(void *state);
};

struct source {
    struct span window; /* read, and not yet dropped */
    bool ended;         /* nothing follows the window */
    uint64_t dropped;
    uint64_t produced; /* by its kind, in all */

    const struct source_kind *kind;
    void *state;
    struct source *inner; /* what this one is made from, or NULL */
    struct region buffer;
};

/* Takes over the descriptor. Close the source even after a failure. */
bool source_open(struct source *source, int descriptor, struct pool *pool, struct error *error);

/* Moves the source, window and all, to `source->inner`, and begins a new one in its place. That
 * fails once it has given far more bytes than it took. */
void source_stack(struct source *source, const struct source_kind *kind, void *state);

/* Widens the window to at least `size` bytes, or to the end. Its bytes may move. */
bool source_fill(struct source *source, size_t size, struct error *error);

static inline void source_drop(struct source *source, size_t size)
{
    source->window.begin += size;
    source->dropped += size;
}

/* Drops what it can without reading, from a source that is not stacked. Returns how much. */
uint64_t source_skip(struct source *source, uint64_t most);

/* Fills the window, and finds the whole lines in it: about `size` bytes, and more than `least`
 * unless that is all there is. Fails if that takes more than SOURCE_MAX_LINE. */
bool source_lines(struct source *source, size_t size, size_t least, struct span *lines,
                  struct error *error);

/* Decompressing is work for one thread, which it can do while others parse. The first fills
 * the window to `size` bytes, and makes room for as many again. The second adds as many as there is
 * room for, and moves nothing. There is no room unless the source is stacked on another. */
bool source_make_room(struct source *source, size_t size, struct error *error);
bool source_read_ahead(struct source *source, size_t size, struct error *error);

/* Whether `lines` reaches the end of the input. */
static inline bool source_ends_with(const struct source *source, struct span lines)
{
    return source->ended && lines.end == source->window.end;
}

/* Both return false. The second is for a source that decompresses. */
bool source_refuse_changed(struct error *error);
bool source_refuse_packed(const char *detail, struct error *error);

/* The size of a source that is simply a regular file, else 0. The rest are only for such a one. */
uint64_t source_file_size(const struct source *source);

/* Opens a zeroed twin at the file's start, for another thread. Close it even after a failure. */
bool source_open_again(struct source *twin, const struct source *source, struct error *error);

/* Runs of `width` bytes of a file, each `step` after the one before, and `size` bytes in all. */
struct stripes {
    uint64_t offset, step;
    size_t width, size;
};

/* Reads them one after another, on all threads. Leaves the window alone. */
bool source_gather(const struct source *source, struct stripes stripes, char *to,
                   struct error *error);

/* Fails if the file has been written to since it was opened. */
bool source_check_unchanged(const struct source *source, struct error *error);

/* The whole file, for the caller to unmap, or an empty span. */
struct span source_map(const struct source *source);

/* Accepts a zeroed source. */
void source_close(struct source *source);

#include "common/format/packed/gunzip.h"

#include <limits.h>
#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>

#include "common/base/alloc.h"

#define GZIP_WINDOW (16 + MAX_WBITS)

struct inflater {
    z_stream stream;
    bool between_members;
};

static bool inflate_some(struct inflater *inflater, struct source *packed, struct error *error)
{
    z_stream *stream = &inflater->stream;
    stream->next_in = (const Bytef *)packed->window.begin;
    stream->avail_in = (uInt)span_size(packed->window);
    const int status = inflate(stream, Z_NO_FLUSH);
    source_drop(packed, span_size(packed->window) - stream->avail_in);
    inflater->between_members = status == Z_STREAM_END;
    if (status == Z_OK || (status == Z_STREAM_END && inflateReset(stream) == Z_OK))
        return true;
    return source_refuse_packed(stream->msg ? stream->msg : "it ends too soon", error);
}

static ssize_t read_inflated(struct source *source, char *to, size_t size, struct error *error)
{
    struct inflater *inflater = source->state;
    struct source *packed = source->inner;
    z_stream *stream = &inflater->stream;
    stream->next_out = (Bytef *)to;
    stream->avail_out = size = MIN(size, UINT_MAX);
    while (stream->avail_out == size) {
        if (!source_fill(packed, 1, error))
            return -1;
        if (inflater->between_members && span_size(packed->window) == 0)
            return 0;
        if (!inflate_some(inflater, packed, error))
            return -1;
    }
    return (ssize_t)(size - stream->avail_out);
}

static void close_inflater(void *state)
{
    inflateEnd(&((struct inflater *)state)->stream);
    free(state);
}

void gunzip_begin(struct source *source)
{
    static const struct source_kind inflated = {read_inflated, close_inflater};
    struct inflater *inflater = alloc_zeroed(1, sizeof *inflater);
    inflateInit2(&inflater->stream, GZIP_WINDOW); /* a failure shows in inflate() */
    source_stack(source, &inflated, inflater);
}

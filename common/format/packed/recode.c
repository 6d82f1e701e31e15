#include "common/format/packed/recode.h"

#include <iconv.h>
#include <inttypes.h>
#include <stdlib.h>

#include "common/base/alloc.h"

#define BLOCK_SIZE (64 * KIB)

struct recoder {
    iconv_t converter;
    const char *encoding;
    /* The caller's room may end within a character. */
    char block[BLOCK_SIZE];
    struct span unread;
};

static bool recode_block(struct recoder *recoder, struct source *from, struct error *error)
{
    if (!source_fill(from, BLOCK_SIZE, error))
        return false;
    char *in = (char *)from->window.begin, *out = recoder->block;
    size_t in_left = span_size(from->window), out_left = sizeof recoder->block;
    /* At the end, a converter may still hold a letter that an accent could have followed. */
    const size_t result =
        iconv(recoder->converter, in_left ? &in : NULL, &in_left, &out, &out_left);
    const size_t used = span_size(from->window) - in_left;
    source_drop(from, used);
    recoder->unread = (struct span){recoder->block, out};
    return result != (size_t)-1 || used > 0 ||
           error_set(error, ERROR_INPUT, "byte %" PRIu64 " is not valid %s; check --encoding",
                     from->dropped + 1, recoder->encoding);
}

static ssize_t read_recoded(struct source *source, char *to, size_t size, struct error *error)
{
    struct recoder *recoder = source->state;
    for (bool last = false; span_size(recoder->unread) == 0 && !last;) {
        last = source->inner->ended && span_size(source->inner->window) == 0;
        if (!recode_block(recoder, source->inner, error))
            return -1;
    }
    size = MIN(size, span_size(recoder->unread));
    memcpy(to, recoder->unread.begin, size);
    recoder->unread.begin += size;
    return (ssize_t)size;
}

static void close_recoder(void *state)
{
    iconv_close(((struct recoder *)state)->converter);
    free(state);
}

bool recode_begin(struct source *source, const char *encoding, struct error *error)
{
    static const struct source_kind recoded = {read_recoded, close_recoder};
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return error_set(error, ERROR_INPUT, "--encoding %s is not one that iconv -l lists",
                         encoding);
    struct recoder *recoder = alloc_zeroed(1, sizeof *recoder);
    recoder->converter = converter;
    recoder->encoding = encoding;
    recoder->unread = (struct span){recoder->block, recoder->block};
    source_stack(source, &recoded, recoder);
    return true;
}

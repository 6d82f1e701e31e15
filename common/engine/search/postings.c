#include "common/engine/search/postings.h"

#include <stdlib.h>

#include "common/base/alloc.h"

#define BUCKETS 2048

size_t postings_bytes(const struct view *view)
{
    size_t bytes = 0;
    for (size_t b = 0; b < view->block_count; b++) {
        const size_t stored = table_stored(&view->blocks[b].rows);
        if (stored > UINT32_MAX)
            return SIZE_MAX;
        bytes += BUCKETS * sizeof(uint32_t) + stored * sizeof(pick_t);
    }
    return bytes;
}

struct postings postings_new(const struct block *block)
{
    const struct table rows = block->rows;
    const struct postings postings = {alloc_cleared(BUCKETS + 2, sizeof(uint32_t)),
                                      alloc_array(table_stored(&rows), sizeof(pick_t))};
    for (size_t i = rows.offsets[0]; i < rows.offsets[rows.rows]; i++)
        postings.starts[rows.indices[i] % BUCKETS + 2]++;
    for (size_t bucket = 2; bucket < BUCKETS + 2; bucket++)
        postings.starts[bucket] += postings.starts[bucket - 1];
    for (size_t r = 0; r < rows.rows; r++)
        for (size_t i = rows.offsets[r]; i < rows.offsets[r + 1]; i++)
            postings.rows[postings.starts[rows.indices[i] % BUCKETS + 1]++] = (pick_t)r;
    return postings;
}

void postings_free(struct postings *postings)
{
    free(postings->starts);
    free(postings->rows);
}

void postings_mark(struct postings postings, struct row row, int16_t *marks)
{
    for (size_t i = 0; i < row.count; i++) {
        const uint32_t *bucket = postings.starts + row.indices[i] % BUCKETS;
        for (const pick_t *posted = postings.rows + bucket[0]; posted < postings.rows + bucket[1];
             posted++)
            marks[*posted] = 1;
    }
}

#include "common/engine/view/pairs.h"

#include <stdlib.h>

#include "common/base/alloc.h"

struct pairs *pairs_new(unsigned threads, size_t capacity)
{
    capacity += KERNEL_SPARE;
    struct pairs *lists = alloc_array(threads, sizeof *lists);
    for (unsigned t = 0; t < threads; t++)
        lists[t] = (struct pairs){
            .rows = alloc_array(capacity, sizeof *lists->rows),
            .centres = alloc_array(capacity, sizeof *lists->centres),
            .distances = alloc_array(capacity, sizeof *lists->distances),
        };
    return lists;
}

void pairs_free(struct pairs *lists, unsigned threads)
{
    for (unsigned t = 0; t < threads; t++) {
        free(lists[t].rows);
        free(lists[t].centres);
        free(lists[t].distances);
    }
    free(lists);
}

size_t select_marked(const struct kernel *kernel, const int16_t *marks, size_t count, pick_t *picks)
{
    static const int16_t zeros[MOST_BLOCK_ROWS];
    return kernel->select_less(zeros, marks, count, picks);
}

/* Which of a block's sparse rows may have a column, so that k-means++ need not look at the many
 * rows that share none with a seed. Columns are kept by their last bits, which lets a few others
 * through. */
#pragma once

#include "common/engine/view/view.h"

/* Owns its arrays. A zeroed one is not made yet. */
struct postings {
    uint32_t *starts; /* by bucket */
    pick_t *rows;
};

/* For all of a view's blocks. */
size_t postings_bytes(const struct view *view);

struct postings postings_new(const struct block *block);
void postings_free(struct postings *postings);

/* Sets the marks of the rows that may share a column with this one. */
void postings_mark(struct postings postings, struct row row, int16_t *marks);

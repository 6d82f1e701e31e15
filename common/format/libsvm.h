/* LIBSVM (SVMlight) text: a line is "LABEL [qid:N] INDEX:VALUE... [# comment]".
 *
 * Labels and query ids are passed over. Indices count from 0 if any file has index 0, else from 1.
 */
#pragma once

#include "common/format/input.h"
#include "common/format/text.h"

/* Whether the first line that has more than a label is in this format. */
bool libsvm_recognises(struct span text);

/* Gives every FORMAT_LIBSVM file a sparse table of doubles, all of one width. */
bool libsvm_read(struct input *input, struct pool *pool, struct error *error);

/* The sparse case of input_align(). */
bool libsvm_align(struct input *input, const struct input *model, struct error *error);

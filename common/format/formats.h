/* The formats' readers. Each reads one file, from the start of the reader's source. */
#pragma once

#include "common/format/reader.h"

/* CSV and its relatives. */
format_fn delimited_read;

/* LIBSVM (SVMlight) text: a line is "LABEL [qid:N] INDEX:VALUE... [# comment]". */
format_fn libsvm_read;

/* Whether the first line that has more than a label is in that format. */
bool libsvm_recognises(struct span lines);

/* NumPy's .npy, versions 1 to 3. */
format_fn npy_read;

/* .fvecs and .bvecs: each row is its length, an int32, and then its floats or bytes. */
format_fn vecs_read;

/* What scipy.sparse.save_npz writes: a zip archive of .npy files. */
format_fn npz_read;

/* Whether a member of that name makes an archive one of those. */
bool npz_recognises(const char *member);

/* oneDAL's CSR text: a line of row offsets, one of column indices and one of values. */
format_fn onedal_read;

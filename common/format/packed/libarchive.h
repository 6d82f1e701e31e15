/* libarchive, loaded when a file first needs it. With the XML, Unicode and cryptography libraries
 * that it brings, it would otherwise add over a millisecond to every command. */
#pragma once

#include <archive.h>
#include <archive_entry.h>

#include "common/base/error.h"

#define LIBARCHIVE_FUNCTIONS(X)                                                                    \
    X(archive_entry_filetype)                                                                      \
    X(archive_entry_pathname)                                                                      \
    X(archive_error_string)                                                                        \
    X(archive_filter_bytes)                                                                        \
    X(archive_filter_code)                                                                         \
    X(archive_read_data)                                                                           \
    X(archive_read_free)                                                                           \
    X(archive_read_new)                                                                            \
    X(archive_read_next_header)                                                                    \
    X(archive_read_open2)                                                                          \
    X(archive_read_support_filter_bzip2)                                                           \
    X(archive_read_support_filter_xz)                                                              \
    X(archive_read_support_filter_zstd)                                                            \
    X(archive_read_support_format_empty)                                                           \
    X(archive_read_support_format_raw)                                                             \
    X(archive_read_support_format_zip_streamable)

struct libarchive {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares the name. */
#define POINTER_TO(function) __typeof__(function) *function;
    LIBARCHIVE_FUNCTIONS(POINTER_TO)
#undef POINTER_TO
};

/* Returns the functions, or NULL. Any thread may call it. */
const struct libarchive *libarchive_load(struct error *error);

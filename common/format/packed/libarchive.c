#include "common/format/packed/libarchive.h"

#include "common/base/on_demand.h"

_Static_assert(ARCHIVE_VERSION_NUMBER / 1000000 == 3, "another version may have another soname");
static struct on_demand libarchive = {.soname = "libarchive.so.13"};

bool libarchive_load(struct error *error)
{
    return on_demand_load(&libarchive, error) ||
           error_prefix(error, "decompressing it needs libarchive");
}

#define FORWARD(...) ON_DEMAND(libarchive, __VA_ARGS__)

FORWARD(struct archive *, archive_read_new, (void), )
FORWARD(int, archive_read_free, (struct archive * a), a)
FORWARD(const char *, archive_error_string, (struct archive * a), a)

FORWARD(int, archive_read_support_filter_bzip2, (struct archive * a), a)
FORWARD(int, archive_read_support_filter_xz, (struct archive * a), a)
FORWARD(int, archive_read_support_filter_zstd, (struct archive * a), a)
FORWARD(int, archive_read_support_format_empty, (struct archive * a), a)
FORWARD(int, archive_read_support_format_raw, (struct archive * a), a)
FORWARD(int, archive_read_support_format_zip_streamable, (struct archive * a), a)

FORWARD(int, archive_read_open2,
        (struct archive * a, void *context, archive_open_callback *open,
         archive_read_callback *read, archive_skip_callback *skip, archive_close_callback *close),
        a, context, open, read, skip, close)
FORWARD(int, archive_read_next_header, (struct archive * a, struct archive_entry **entry), a, entry)
FORWARD(la_ssize_t, archive_read_data, (struct archive * a, void *to, size_t size), a, to, size)
FORWARD(la_int64_t, archive_filter_bytes, (struct archive * a, int filter), a, filter)
FORWARD(int, archive_filter_code, (struct archive * a, int filter), a, filter)

FORWARD(mode_t, archive_entry_filetype, (struct archive_entry * entry), entry)
FORWARD(const char *, archive_entry_pathname, (struct archive_entry * entry), entry)

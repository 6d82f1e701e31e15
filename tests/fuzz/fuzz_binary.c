/* .npy, .fvecs, .bvecs and SciPy's .npz.
 *
 * A zip archive's checksums would stop nearly every mutation, so a .npz is given as its members,
 * each a name, a colon and a .npy file, before a line of dashes. They are zipped here. */
#include <archive.h>
#include <archive_entry.h>
#include <stdio.h>

#include "common/base/numbers.h"
#include "tests/fuzz/harness.h"

#define BOUNDARY "\n--\n"

static void add_member(struct archive *zip, struct span member)
{
    const char *colon = memchr(member.begin, ':', span_size(member));
    if (!colon)
        return;
    char name[32];
    snprintf(name, sizeof name, "%.*s.npy", (int)(colon - member.begin), member.begin);
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, member.end - colon - 1);
    if (archive_write_header(zip, entry) == ARCHIVE_OK)
        archive_write_data(zip, colon + 1, (size_t)(member.end - colon - 1));
    archive_entry_free(entry);
}

static void write_zip(struct span members)
{
    struct archive *zip = archive_write_new();
    archive_write_set_format_zip(zip);
    archive_write_zip_set_compression_store(zip);
    archive_write_open_fd(zip, harness_write("", 0));
    for (const char *end;
         (end = memmem(members.begin, span_size(members), BOUNDARY, strlen(BOUNDARY)));
         members.begin = end + strlen(BOUNDARY))
        add_member(zip, (struct span){members.begin, end});
    archive_write_free(zip);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const enum input_format formats[] = {FORMAT_NPY, FORMAT_FVECS, FORMAT_BVECS, FORMAT_NPZ};
    if (size < OPTION_BYTES)
        return 0;
    struct input_options options = harness_options(bytes);
    options.format = formats[bytes[0] % COUNT_OF(formats)];
    const struct span file = {(const char *)bytes + OPTION_BYTES, (const char *)bytes + size};
    if (options.format == FORMAT_NPZ)
        write_zip(file);
    else
        harness_write(file.begin, span_size(file));
    harness_read(options);
    return 0;
}

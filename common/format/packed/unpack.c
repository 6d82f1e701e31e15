#include "common/format/packed/unpack.h"

#include <locale.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/format/packed/gunzip.h"
#include "common/format/packed/libarchive.h"
#include "common/format/paths.h"

#define LENT_AT_ONCE (8 * KIB) /* little, since the limit on expansion goes by it */
#define ZIP_MAGIC "PK\3\4"

struct unpacker {
    struct archive *archive;
    struct source *packed;
    struct error cause; /* if reading `packed` failed */
    locale_t utf8;      /* or 0 */
    char *member;
    bool is_zip, allows_members;
};

bool unpack_recognises(struct span head, const char *path)
{
    static const struct {
        const char *magic, *extension;
    } kinds[] = {{GZIP_MAGIC, ".gz"},
                 {"\x28\xB5\x2F\xFD", ".zst"},
                 {"\x50\x2A\x4D\x18", ".zst"},
                 {"\3757zXZ", ".xz"},
                 {"BZh", ".bz2"},
                 {ZIP_MAGIC, ".zip"},
                 {ZIP_MAGIC, ".npz"}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const bool cut_in_magic = span_size(head) < strlen(kinds[i].magic) &&
                                  path_has_extension(path, kinds[i].extension);
        if (cut_in_magic || text_starts_with(head, kinds[i].magic))
            return true;
    }
    return false;
}

static la_ssize_t lend_block(struct archive *archive, void *context, const void **block)
{
    (void)archive;
    struct unpacker *unpacker = context;
    if (!source_fill(unpacker->packed, 1, &unpacker->cause))
        return ARCHIVE_FATAL;
    const size_t size = MIN(span_size(unpacker->packed->window), LENT_AT_ONCE);
    *block = unpacker->packed->window.begin;
    source_drop(unpacker->packed, size);
    return (la_ssize_t)size;
}

static la_int64_t skip_bytes(struct archive *archive, void *context, la_int64_t most)
{
    (void)archive;
    return (la_int64_t)source_skip(((struct unpacker *)context)->packed, (uint64_t)most);
}

static bool refuse_damage(const struct unpacker *unpacker, struct error *error)
{
    const char *detail = archive_error_string(unpacker->archive);
    if (unpacker->cause.kind)
        return error_set(error, unpacker->cause.kind, "%s", unpacker->cause.message);
    return source_refuse_packed(detail ? detail : "its header is not whole", error);
}

/* libarchive loses a member's name, and with it the member's kind, if the locale cannot spell it.
 */
static int read_header(const struct unpacker *unpacker, struct archive_entry **entry)
{
    locale_t before = uselocale(unpacker->utf8);
    const int status = archive_read_next_header(unpacker->archive, entry);
    uselocale(before);
    return status;
}

/* Passes over folders, and what macOS adds to an archive. */
static bool find_member(struct unpacker *unpacker, struct error *error)
{
    free(unpacker->member);
    unpacker->member = NULL;
    for (struct archive_entry *entry; !unpacker->member;) {
        const int status = read_header(unpacker, &entry);
        if (status == ARCHIVE_EOF)
            return true;
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return refuse_damage(unpacker, error);
        const char *name = archive_entry_pathname(entry);
        name = name ? name : "";
        if (archive_entry_filetype(entry) != AE_IFDIR && !strstr(name, "__MACOSX/"))
            unpacker->member = alloc_printf("%s", name);
    }
    return true;
}

static bool check_last_member(struct unpacker *unpacker, struct error *error)
{
    return find_member(unpacker, error) &&
           (!unpacker->member ||
            error_set(error, ERROR_INPUT, "the archive holds several files; unpack it first"));
}

/* libarchive takes a later stream with a damaged header for the end. */
static bool check_all_used(struct unpacker *unpacker, struct error *error)
{
    struct source *packed = unpacker->packed;
    return source_fill(packed, 1, error) &&
           ((uint64_t)archive_filter_bytes(unpacker->archive, -1) == packed->produced ||
            source_refuse_packed("other bytes follow it", error));
}

static ssize_t read_unpacked(struct source *source, char *to, size_t size, struct error *error)
{
    struct unpacker *unpacker = source->state;
    const la_ssize_t got = unpacker->member ? archive_read_data(unpacker->archive, to, size) : 0;
    bool ok = got >= 0 || refuse_damage(unpacker, error);
    if (ok && got == 0 && unpacker->member && !unpacker->allows_members)
        ok = (unpacker->is_zip ? check_last_member : check_all_used)(unpacker, error);
    return ok ? got : -1;
}

static void close_unpacker(void *state)
{
    struct unpacker *unpacker = state;
    archive_read_free(unpacker->archive);
    if (unpacker->utf8)
        freelocale(unpacker->utf8);
    free(unpacker->member);
    free(unpacker);
}

static const struct source_kind unpacked = {read_unpacked, close_unpacker};

bool unpack_begin(struct source *source, struct error *error)
{
    if (text_starts_with(source->window, GZIP_MAGIC)) {
        gunzip_begin(source);
        return true;
    }
    if (!libarchive_load(error))
        return false;
    struct unpacker *unpacker = alloc_zeroed(1, sizeof *unpacker);
    struct archive *archive = unpacker->archive = archive_read_new();
    unpacker->is_zip = text_starts_with(source->window, ZIP_MAGIC);
    source_stack(source, &unpacked, unpacker);
    unpacker->packed = source->inner;
    if (unpacker->is_zip) {
        unpacker->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
        archive_read_support_format_zip_streamable(archive);
    } else {
        archive_read_support_filter_zstd(archive);
        archive_read_support_filter_xz(archive);
        archive_read_support_filter_bzip2(archive);
        archive_read_support_format_raw(archive);
        archive_read_support_format_empty(archive);
    }
    if (archive_read_open2(archive, unpacker, NULL, lend_block, skip_bytes, NULL) != ARCHIVE_OK)
        return refuse_damage(unpacker, error);
    if (!unpacker->is_zip && archive_filter_code(archive, 0) == ARCHIVE_FILTER_NONE)
        return refuse_damage(unpacker, error);
    return find_member(unpacker, error);
}

const char *unpack_member(const struct source *source)
{
    const struct unpacker *unpacker = source->state;
    return source->kind == &unpacked && unpacker->is_zip ? unpacker->member : NULL;
}

void unpack_allow_members(struct source *source)
{
    ((struct unpacker *)source->state)->allows_members = true;
}

bool unpack_next_member(struct source *source, struct error *error)
{
    source_drop(source, span_size(source->window));
    source->ended = false;
    return find_member(source->state, error);
}

#include "common/format/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/format/paths.h"

#define BLOCK_SIZE (256 * KIB)
#define ZIP_MAGIC "PK\3\4"

/* Past the first bytes, real data stays far below what gzip can reach, and a bomb does not. */
#define MOST_EXPANSION 1000
#define EXPANSION_ALLOWANCE (32 * MIB)

struct unpacker {
    struct archive *archive;
    struct source *packed;
    struct error cause; /* if reading `packed` failed */
    uint64_t unpacked;
    char *member;
    bool is_zip, allows_members;
};

bool unpack_recognises(struct span head, const char *path)
{
    static const struct {
        const char *magic, *extension;
    } kinds[] = {{"\x1F\x8B\x08", ".gz"},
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
    if (!source_fill(unpacker->packed, BLOCK_SIZE, &unpacker->cause))
        return ARCHIVE_FATAL;
    const struct span window = unpacker->packed->window;
    source_drop(unpacker->packed, span_size(window));
    *block = window.begin;
    return (la_ssize_t)span_size(window);
}

static bool refuse_damage(const struct unpacker *unpacker, struct error *error)
{
    const char *detail = archive_error_string(unpacker->archive);
    if (unpacker->cause.kind)
        return error_set(error, unpacker->cause.kind, "%s", unpacker->cause.message);
    return error_set(error, ERROR_INPUT, "the compressed data is cut off or damaged (%s)",
                     detail ? detail : "its header is not whole");
}

/* Passes over folders, and what macOS adds to an archive. */
static bool find_member(struct unpacker *unpacker, struct error *error)
{
    free(unpacker->member);
    unpacker->member = NULL;
    for (struct archive_entry *entry; !unpacker->member;) {
        const int status = archive_read_next_header(unpacker->archive, &entry);
        if (status == ARCHIVE_EOF)
            return true;
        /* A warning is about a name that the locale cannot spell. */
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return refuse_damage(unpacker, error);
        const char *name = archive_entry_pathname(entry) ? archive_entry_pathname(entry) : "";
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

static bool check_expansion(struct unpacker *unpacker, struct error *error)
{
    const uint64_t packed = unpacker->packed->dropped;
    return unpacker->unpacked <= EXPANSION_ALLOWANCE + MOST_EXPANSION * packed ||
           error_set(error, ERROR_INPUT,
                     "it expands beyond the limit of %d times its size; if that is right, "
                     "decompress it first",
                     MOST_EXPANSION);
}

static ssize_t read_unpacked(struct source *source, char *to, size_t size, struct error *error)
{
    struct unpacker *unpacker = source->state;
    const la_ssize_t got = unpacker->member ? archive_read_data(unpacker->archive, to, size) : 0;
    unpacker->unpacked += (uint64_t)MAX(got, 0);
    bool ok = got >= 0 ? check_expansion(unpacker, error) : refuse_damage(unpacker, error);
    if (ok && got == 0 && unpacker->member && !unpacker->allows_members)
        ok = check_last_member(unpacker, error);
    return ok ? got : -1;
}

static void close_unpacker(void *state)
{
    struct unpacker *unpacker = state;
    archive_read_free(unpacker->archive);
    free(unpacker->member);
    free(unpacker);
}

static const struct source_kind unpacked = {read_unpacked, close_unpacker};

bool unpack_begin(struct source *source, struct error *error)
{
    struct unpacker *unpacker = alloc_zeroed(1, sizeof *unpacker);
    struct archive *archive = unpacker->archive = archive_read_new();
    unpacker->is_zip = text_starts_with(source->window, ZIP_MAGIC);
    source_stack(source, &unpacked, unpacker);
    unpacker->packed = source->inner;
    if (unpacker->is_zip) {
        archive_read_support_format_zip_streamable(archive);
    } else {
        archive_read_support_filter_gzip(archive);
        archive_read_support_filter_zstd(archive);
        archive_read_support_filter_xz(archive);
        archive_read_support_filter_bzip2(archive);
        archive_read_support_format_raw(archive);
        archive_read_support_format_empty(archive);
    }
    if (archive_read_open(archive, unpacker, NULL, lend_block, NULL) != ARCHIVE_OK)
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

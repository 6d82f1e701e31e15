/* The vault in a folder: `identity`, and a file for each shard, named by its dataset and offset.
 * docs/operations.md has the formats. A file is written under another name, synced and renamed, so
 * it is either whole or absent. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "worker/vault/mapping.h"
#include "worker/vault/vault.h"

#define FORMAT_VERSION 1
#define SHARD_MAGIC "LLOYDSHD"
#define IDENTITY_MAGIC "LLOYDWRK"
#define IDENTITY_NAME "identity"
#define SHARD_SUFFIX ".shard"
#define PARTIAL_SUFFIX ".partial"
#define NAME_BYTES 64
#define STRETCH_BYTES (2 * MIB)

/* A shard's file has its header, and then these, each from a multiple of 8 bytes. */
enum array {
    ARRAY_VALUES,
    ARRAY_OFFSETS,
    ARRAY_INDICES,
    ARRAY_ID_OFFSETS,
    ARRAY_IDS,
    ARRAY_WEIGHTS,
    ARRAY_COUNT,
};

struct shard_header {
    char magic[8];
    uint64_t version, type, sparse, rows, stored, bytes, checksum;
    uint64_t has_ids, id_bytes, has_weights;
    uint64_t padding[5]; /* starts the values on a cache line */
};

struct identity_file {
    char magic[8];
    uint64_t version;
    struct identity identity;
};

struct piece {
    const void *bytes;
    size_t size;
};

struct disk_vault {
    struct vault vault;
    char *path;
    int folder;
};

static void name_shard(const struct shard_label *label, char *name)
{
    snprintf(name, NAME_BYTES, "%" PRIu64 "-%" PRIu64 SHARD_SUFFIX, label->dataset, label->offset);
}

static bool fail(const struct disk_vault *disk, const char *name, struct error *error)
{
    return error_set(error, ERROR_FAILED, "%s/%s: %s", disk->path, name, strerror(errno));
}

static size_t array_size(const struct shard_header *header, enum array array)
{
    const size_t offsets = (header->rows + 1) * sizeof(uint64_t);
    const size_t sizes[ARRAY_COUNT] = {
        [ARRAY_VALUES] = header->stored * value_size((enum value_type)header->type),
        [ARRAY_OFFSETS] = header->sparse ? offsets : 0,
        [ARRAY_INDICES] = header->sparse ? header->stored * sizeof(uint32_t) : 0,
        [ARRAY_ID_OFFSETS] = header->has_ids ? offsets : 0,
        [ARRAY_IDS] = header->id_bytes,
        [ARRAY_WEIGHTS] = header->has_weights ? header->rows * sizeof(double) : 0,
    };
    return sizes[array];
}

/* --- Writing --- */

/* The disk starts on each stretch while the next is being copied. */
static bool append(int file, struct piece piece, size_t *end)
{
    for (size_t done = 0; done < piece.size;) {
        const size_t size = MIN(piece.size - done, STRETCH_BYTES - *end % STRETCH_BYTES);
        const ssize_t written = write(file, (const char *)piece.bytes + done, size);
        if (written < 0)
            return false;
        done += (size_t)written;
        *end += (size_t)written;
        if (*end % STRETCH_BYTES == 0)
            sync_file_range(file, (off_t)(*end - STRETCH_BYTES), STRETCH_BYTES,
                            SYNC_FILE_RANGE_WRITE);
    }
    return true;
}

static bool write_pieces(int file, const struct piece *pieces, size_t count)
{
    size_t end = 0;
    for (size_t p = 0; p < count; p++)
        if (!append(file, pieces[p], &end) ||
            !append(file, (struct piece){&(uint64_t){0}, round_up(end, 8) - end}, &end))
            return false;
    return fsync(file) == 0;
}

static bool write_durably(const struct disk_vault *disk, const char *name,
                          const struct piece *pieces, size_t count, struct error *error)
{
    char *partial = alloc_printf("%s/%s" PARTIAL_SUFFIX, disk->path, name);
    const int file = open(partial, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, DEFFILEMODE);
    const bool written =
        (file >= 0 && write_pieces(file, pieces, count) &&
         renameat(AT_FDCWD, partial, disk->folder, name) == 0 && fsync(disk->folder) == 0) ||
        fail(disk, name, error);
    if (file >= 0)
        close(file);
    if (!written)
        unlink(partial);
    free(partial);
    return written;
}

static bool set_identity(struct vault *vault, struct identity identity, struct error *error)
{
    const struct identity_file file = {IDENTITY_MAGIC, FORMAT_VERSION, identity};
    return write_durably((struct disk_vault *)vault, IDENTITY_NAME,
                         &(struct piece){&file, sizeof file}, 1, error);
}

static uint64_t *offsets_from_zero(const uint64_t *offsets, size_t rows)
{
    uint64_t *copy = offsets ? alloc_array(rows + 1, sizeof *copy) : NULL;
    for (size_t r = 0; copy && r <= rows; r++)
        copy[r] = offsets[r] - offsets[0];
    return copy;
}

static bool store(struct vault *vault, const struct shard_label *label, const struct table *rows,
                  struct error *error)
{
    size_t id_bytes = 0;
    const char *ids = table_has_ids(rows) ? table_ids(rows, 0, rows->rows, &id_bytes) : NULL;
    const struct shard_header header = {.magic = SHARD_MAGIC,
                                        .version = FORMAT_VERSION,
                                        .type = rows->type,
                                        .sparse = table_is_sparse(rows),
                                        .rows = rows->rows,
                                        .stored = table_stored(rows),
                                        .bytes = label->bytes,
                                        .checksum = label->checksum,
                                        .has_ids = table_has_ids(rows),
                                        .id_bytes = id_bytes,
                                        .has_weights = rows->weights != NULL};
    uint64_t *offsets = offsets_from_zero(rows->offsets, rows->rows);
    uint64_t *id_offsets = offsets_from_zero(rows->ids.offsets, rows->rows);
    const struct row first = table_row(rows, 0);
    const void *arrays[ARRAY_COUNT] = {first.values, offsets, first.indices,
                                       id_offsets,   ids,     rows->weights};
    struct piece pieces[1 + ARRAY_COUNT] = {{&header, sizeof header}};
    for (enum array a = 0; a < ARRAY_COUNT; a++)
        pieces[1 + a] = (struct piece){arrays[a], array_size(&header, a)};
    char name[NAME_BYTES];
    name_shard(label, name);
    const bool written =
        write_durably((struct disk_vault *)vault, name, pieces, COUNT_OF(pieces), error);
    free(offsets);
    free(id_offsets);
    return written;
}

static void remove_shard(struct vault *vault, const struct shard_label *label)
{
    char name[NAME_BYTES];
    name_shard(label, name);
    unlinkat(((struct disk_vault *)vault)->folder, name, 0);
}

/* --- Reading --- */

/* Changes when a file is written to, replaced or removed. */
struct stamp {
    uint64_t inode, size, seconds, nanoseconds;
};

/* The owner of an open shard's memory. */
struct mapped_shard {
    struct mapping *mapping;
    struct stamp stamp; /* from before the rows were last checked */
    /* Copies, since a reader of offsets that had turned to zeros would leave the arrays. */
    uint64_t *offsets, *id_offsets;
};

static struct stamp stamp_of(const struct stat *status)
{
    return (struct stamp){status->st_ino, status->st_size, status->st_mtim.tv_sec,
                          status->st_mtim.tv_nsec};
}

static void unmap(void *owner)
{
    struct mapped_shard *mapped = owner;
    mapping_close(mapped->mapping);
    free(mapped->offsets);
    free(mapped->id_offsets);
    free(mapped);
}

static bool is_sound(const struct shard_header *header, size_t size)
{
    return memcmp(header->magic, SHARD_MAGIC, sizeof header->magic) == 0 &&
           header->version == FORMAT_VERSION && header->type <= UINT8_MAX &&
           value_suits_data((enum value_type)header->type, header->sparse) && header->rows &&
           header->rows <= size && header->stored <= size && header->id_bytes <= size;
}

static bool spans(const uint64_t *offsets, size_t rows, size_t total)
{
    return !offsets || offsets[rows] == total;
}

/* Makes sure only that the arrays are within the file. The checksum vouches for the rest. */
static bool lay_out(struct mapped_shard *mapped, struct table *rows)
{
    const struct mapping *file = mapped->mapping;
    if (file->size < sizeof(struct shard_header))
        return false;
    const struct shard_header header = *(const struct shard_header *)file->bytes;
    if (!is_sound(&header, file->size))
        return false;
    void *arrays[ARRAY_COUNT];
    size_t end = sizeof header;
    for (enum array a = 0; a < ARRAY_COUNT; a++) {
        arrays[a] = file->bytes + MIN(end, file->size);
        end += round_up(array_size(&header, a), 8);
    }
    if (end != file->size)
        return false;
    *rows = table_over((enum value_type)header.type, header.rows, header.stored / header.rows,
                       arrays[ARRAY_VALUES]);
    if (header.sparse) {
        rows->offsets = mapped->offsets = offsets_from_zero(arrays[ARRAY_OFFSETS], rows->rows);
        rows->indices = arrays[ARRAY_INDICES];
        rows->columns = 1;
        for (size_t i = 0; i < header.stored; i++)
            rows->columns = MAX(rows->indices[i] + (size_t)1, rows->columns);
    }
    if (header.has_ids) {
        mapped->id_offsets = offsets_from_zero(arrays[ARRAY_ID_OFFSETS], rows->rows);
        rows->ids = (struct ids){mapped->id_offsets, arrays[ARRAY_IDS]};
    }
    if (header.has_weights)
        rows->weights = arrays[ARRAY_WEIGHTS];
    return spans(rows->offsets, rows->rows, header.stored) &&
           spans(rows->ids.offsets, rows->rows, header.id_bytes);
}

static bool has_its_checksum(const struct shard_label *label, const struct table *rows)
{
    return shard_label(label->dataset, label->offset, rows).checksum == label->checksum;
}

static enum opening open_shard(struct vault *vault, const struct shard_label *label,
                               struct open_shard *shard, struct error *error)
{
    const struct disk_vault *disk = (struct disk_vault *)vault;
    char name[NAME_BYTES];
    name_shard(label, name);
    struct stat status;
    const int file = openat(disk->folder, name, O_RDONLY | O_CLOEXEC);
    struct mapping *mapping =
        file >= 0 && fstat(file, &status) == 0 ? mapping_open(file, (size_t)status.st_size) : NULL;
    const bool short_of_resources = errno == ENOMEM || errno == EMFILE || errno == ENFILE;
    if (!mapping)
        fail(disk, name, error);
    if (file >= 0)
        close(file);
    if (!mapping)
        return short_of_resources ? SHARD_UNAVAILABLE : SHARD_LOST;

    struct mapped_shard *mapped = alloc_zeroed(1, sizeof *mapped);
    *mapped = (struct mapped_shard){mapping, .stamp = stamp_of(&status)};
    if (lay_out(mapped, &shard->rows) && has_its_checksum(label, &shard->rows) && !mapping->torn) {
        shard->memory = buffer_wrap(NULL, 0, unmap, mapped);
        return SHARD_OPENED;
    }
    unmap(mapped);
    error_set(error, ERROR_FAILED, "%s/%s is damaged", disk->path, name);
    return SHARD_LOST;
}

static bool is_whole(struct vault *vault, const struct shard_label *label,
                     const struct open_shard *shard, bool thorough)
{
    struct mapped_shard *mapped = shard->memory->owner;
    char name[NAME_BYTES];
    name_shard(label, name);
    struct stat status = {0};
    fstatat(((struct disk_vault *)vault)->folder, name, &status, 0);
    const struct stamp stamp = stamp_of(&status);
    const bool suspect = thorough || memcmp(&stamp, &mapped->stamp, sizeof stamp) != 0;
    if (suspect && !has_its_checksum(label, &shard->rows))
        return false;
    mapped->stamp = stamp;
    return !mapped->mapping->torn;
}

/* Returns whether the file had that much. */
static bool read_start(const struct disk_vault *disk, const char *name, void *bytes, size_t size)
{
    const int file = openat(disk->folder, name, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    errno = EBADMSG;
    const bool whole = read(file, bytes, size) == (ssize_t)size;
    close(file);
    return whole;
}

static bool read_identity(const struct disk_vault *disk, struct identity *identity,
                          struct error *error)
{
    struct identity_file file = {0};
    if (!read_start(disk, IDENTITY_NAME, &file, sizeof file))
        return errno == ENOENT || fail(disk, IDENTITY_NAME, error);
    *identity = file.identity;
    return (memcmp(file.magic, IDENTITY_MAGIC, sizeof file.magic) == 0 &&
            file.version == FORMAT_VERSION) ||
           error_set(error, ERROR_INPUT, "%s/" IDENTITY_NAME " is damaged, or from a newer lloyd",
                     disk->path);
}

/* A damaged header gives a label that no master believes, and the file goes with its dataset. */
static bool read_label(const struct disk_vault *disk, const char *name, struct shard_label *label)
{
    char *end = NULL, expected[NAME_BYTES];
    label->dataset = strtoull(name, &end, 10);
    label->offset = *end ? strtoull(end + 1, NULL, 10) : 0;
    name_shard(label, expected);
    if (strcmp(name, expected) != 0)
        return false;
    struct shard_header header = {0};
    read_start(disk, name, &header, sizeof header);
    label->rows = header.rows;
    label->bytes = header.bytes;
    label->checksum = header.checksum;
    return true;
}

static bool is_partial(const char *name)
{
    const char *suffix = strchr(name, '.');
    return suffix && (strcmp(suffix, SHARD_SUFFIX PARTIAL_SUFFIX) == 0 ||
                      strcmp(name, IDENTITY_NAME PARTIAL_SUFFIX) == 0);
}

static bool survey(struct vault *vault, struct identity *identity, struct shard_label **labels,
                   size_t *count, struct error *error)
{
    const struct disk_vault *disk = (struct disk_vault *)vault;
    DIR *listing = opendir(disk->path);
    if (!listing)
        return fail(disk, "", error);
    size_t capacity = 0;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        *labels = alloc_reserve(*labels, &capacity, *count + 1, sizeof **labels);
        if (is_partial(entry->d_name))
            unlinkat(disk->folder, entry->d_name, 0);
        else
            *count += read_label(disk, entry->d_name, &(*labels)[*count]);
    }
    closedir(listing);
    if (!read_identity(disk, identity, error))
        return false;
    /* Any master would take it in, and tell it to drop them. */
    return identity->cluster || *count == 0 ||
           error_set(error, ERROR_INPUT, "%s has shards, but nothing says of which cluster",
                     disk->path);
}

static void close_vault(struct vault *vault)
{
    struct disk_vault *disk = (struct disk_vault *)vault;
    close(disk->folder);
    free(disk->path);
    free(disk);
}

struct vault *vault_on_disk(const char *folder, struct error *error)
{
    const int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) {
        error_set(error, ERROR_INPUT, "%s: %s", folder, strerror(errno));
        return NULL;
    }
    struct disk_vault *disk = alloc_zeroed(1, sizeof *disk);
    *disk = (struct disk_vault){{survey, set_identity, store, open_shard, is_whole, remove_shard,
                                 close_vault, .instant = false},
                                alloc_printf("%s", folder),
                                descriptor};
    return &disk->vault;
}

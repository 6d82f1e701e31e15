/* What a format's reader works with. It announces its file's columns here, and then hands over
 * rows through intake.h.
 *
 * A format's messages get the file's name put before them, unless they were placed already. */
#pragma once

#include "common/format/census.h"
#include "common/format/source.h"
#include "common/format/stream.h"

enum purpose {
    READ_TO_KEEP,
    READ_TO_STREAM,
    READ_TO_COUNT,
};

/* All that a file had. */
struct lone_header {
    const char *file;
    struct string_list names;
};

struct reader {
    enum purpose purpose;
    const struct input_options *options;
    const struct stream *stream; /* only to stream */
    struct pool *pool;
    struct input *input;
    struct census census;
    struct pile pile;  /* the latest rows */
    size_t pile_start; /* the number of its first */
    size_t bytes_kept;
    bool never_maps;
    struct lone_header *lone_headers; /* that are yet to be checked */
    size_t lone_count, lone_capacity;

    struct input_file *file;
    struct source source;
    bool error_is_placed;
};

typedef bool format_fn(struct reader *reader, struct error *error);

/* A dense file with rows calls this first. Returns columns_match(), or NULL. */
uint32_t *reader_begin_dense(struct reader *reader, enum value_type type,
                             const struct string_list *names, size_t count, struct error *error);

/* And then this, once the columns have the counts and faults of a sample, if they are not placed
 * yet. */
bool reader_place_columns(struct reader *reader, struct error *error);

/* A download that failed leaves a line of text, which looks like a header without rows. It must be
 * that of the files with rows, once there is one. Takes over the names, if there are any. */
void reader_note_lone_header(struct reader *reader, struct string_list *names);
bool reader_check_lone_headers(struct reader *reader, struct error *error);

/* A sparse file calls this before it hands over rows. */
bool reader_begin_sparse(struct reader *reader, enum value_type type, struct error *error);

/* What dense rows of this type are handed over as. */
struct pile_kind reader_dense_kind(const struct reader *reader, enum value_type type);

/* Leaves the input to its owner. */
void reader_free(struct reader *reader);

/* What the rows may take in all. */
size_t reader_memory(const struct reader *reader);

/* Refuses a file that needs another `count` items of `size` bytes at once, if there is no room. */
bool reader_check_memory(const struct reader *reader, size_t count, size_t size,
                         struct error *error);

/* Puts "FILE, UNIT N: " before the error's message. Returns false. */
bool reader_blame(struct reader *reader, const char *unit, size_t number, struct error *error);

/* Takes over a string from alloc.h, and puts the file's name before it. */
void reader_warn(struct reader *reader, char *warning);

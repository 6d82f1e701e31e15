/* The first records of delimited text in outline, and the separator that suits them. */
#pragma once

#include "common/base/error.h"
#include "common/format/delimited/record.h"

#define SAMPLE_RECORDS 32

/* A record in outline. */
struct outline {
    const char *begin, *end;
    size_t cells;
    size_t width; /* up to its last cell that is not empty */
    size_t numbers, words;
    size_t fractions; /* among the numbers */
};

/* The first records, as one separator splits them. */
struct sample {
    char separator;
    const char *end;
    const char *comment; /* the last one above the first record, or NULL */
    struct outline records[SAMPLE_RECORDS];
    size_t count;

    /* Over the later half, which is clear of titles and headers. */
    size_t width, cells, numbers, words;
    bool splits; /* at least half of them have several cells */
};

struct sample sample_take(struct span text, char separator);

/* Fails if the text can be split in two ways. There is a sample even then. */
bool sample_choose(struct sample *sample, struct span text, struct error *error);

struct record_reader sample_reader(const struct sample *sample, size_t record);

/* Beyond the record's last cell, it is empty. */
struct cell sample_cell(const struct sample *sample, size_t record, size_t column);

/* Takes the rest of the reader's record. */
struct outline outline_record(struct record_reader *reader);

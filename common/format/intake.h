/* How a format's reader hands over its rows, in order. It need not know whether they are kept,
 * streamed or only counted.
 *
 * Rows pile up across files, so that small parts share a table. A pile ends where the type changes,
 * at rows that are mapped or belong elsewhere, and in a stream when it has a batch. */
#pragma once

#include "common/format/reader.h"

/* Borrows tables of one kind. Sparse ones have their indices as written, and no width. */
bool intake_copy(struct reader *reader, const struct table *tables, size_t count,
                 struct error *error);

/* Whether rows of this type go to the pile as they are. Only then may the next three be used. */
bool intake_keeps(const struct reader *reader, enum value_type type);

/* Announces dense rows, so that their memory can be got at once, with that of small files to come.
 */
bool intake_expect(struct reader *reader, size_t rows, struct error *error);

/* The first lends the place of the next dense rows. The second takes them, once they are there. */
bool intake_make_room(struct reader *reader, size_t rows, struct table *room, struct error *error);
bool intake_take_room(struct reader *reader, const struct table *room, struct error *error);

/* If the first allows it, the second takes over a pile, and zeroes it. */
bool intake_may_adopt(const struct reader *reader, const struct table *table);
bool intake_adopt(struct reader *reader, struct pile *pile, struct error *error);

/* Tries to leave the file's rows where they are, which is the rest of it. If it can, the second
 * takes them. */
bool intake_map(struct reader *reader, enum value_type type);
bool intake_take_mapped(struct reader *reader, size_t rows, struct error *error);

/* The number of the row that comes next, among those of all files, even of files read elsewhere. */
size_t intake_next_row(const struct reader *reader);

/* For rows that are only counted, and need not be looked at. */
void intake_count(struct reader *reader, size_t rows);

/* After a file's last rows, and after the last file's. */
bool intake_end_file(const struct reader *reader, struct error *error);
bool intake_end_pile(struct reader *reader, struct error *error);

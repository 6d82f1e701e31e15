/* File names as the user gives them. */
#pragma once

#include "common/base/error.h"
#include "common/format/string_list.h"

/* Standard input or standard output. */
bool path_is_standard(const char *path);

/* Ignores case. `extension` includes the dot. */
bool path_has_extension(const char *path, const char *extension);

/* Adds `path` to `files` or, for a directory, its parts in natural order: 2 before 10. Names that
 * start with '.' or '_' are other tools' bookkeeping, and are passed over. */
bool path_expand(const char *path, struct string_list *files, struct error *error);

/* The same for a directory that is open already, under that name. */
bool path_list(int directory, const char *path, struct string_list *files, struct error *error);

/* Whether a file at this real path would be one of the directory's parts. */
bool path_would_be_part(const char *real_path, const char *directory);

/* Fails with ERROR_INPUT and "PATH: what errno says". */
bool path_refuse(const char *path, struct error *error);

#include "common/format/paths.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/alloc.h"

bool path_is_standard(const char *path)
{
    return strcmp(path, "-") == 0;
}

bool path_has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

bool path_refuse(const char *path, struct error *error)
{
    return error_set(error, ERROR_INPUT, "%s: %s", path, strerror(errno));
}

static bool is_part_name(const char *name)
{
    return *name != '.' && *name != '_';
}

static int is_part(const struct dirent *entry)
{
    return is_part_name(entry->d_name);
}

bool path_would_be_part(const char *real_path, const char *directory)
{
    char *real_directory = realpath(directory, NULL);
    const char *name = strrchr(real_path, '/');
    const bool is_inside = real_directory && name &&
                           strlen(real_directory) == (size_t)(name - real_path) &&
                           strncmp(real_directory, real_path, (size_t)(name - real_path)) == 0;
    free(real_directory);
    return is_inside && is_part_name(name + 1);
}

static bool list_parts(int from, const char *relative, const char *path, struct string_list *files,
                       struct error *error)
{
    struct dirent **entries;
    const int count = scandirat(from, relative, &entries, is_part, versionsort);
    if (count < 0)
        return path_refuse(path, error);
    const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
    for (int i = 0; i < count; i++) {
        string_list_add(files, alloc_printf("%s%s%s", path, slash, entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return count > 0 || error_set(error, ERROR_INPUT, "%s: the directory has no data files", path);
}

bool path_list(int directory, const char *path, struct string_list *files, struct error *error)
{
    return list_parts(directory, ".", path, files, error);
}

bool path_expand(const char *path, struct string_list *files, struct error *error)
{
    struct stat status;
    if (!path_is_standard(path) && stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return list_parts(AT_FDCWD, path, path, files, error);
    string_list_add(files, alloc_printf("%s", path));
    return true;
}

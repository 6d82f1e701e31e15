#include "common/format/names.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"

static bool is_formula(const char *name)
{
    return *name && strchr("=+-@\t\r", *name);
}

static int compare_names(const char *a, const char *b)
{
    return strcasecmp(a + (*a == '\'' && is_formula(a + 1)), b + (*b == '\'' && is_formula(b + 1)));
}

bool name_is_identifier(const char *name, size_t column)
{
    /* pandas saves its index without a name, and calls it this on reading it back. */
    if (column == 0 && (!*name || strcmp(name, "Unnamed: 0") == 0))
        return true;
    const size_t length = strlen(name);
    if (length < 2 || strcasecmp(name + length - 2, "id") != 0)
        return false;
    if (length == 2)
        return true;
    /* "user_id" and "userId", but not "paid" or "ACID". */
    const char before = name[length - 3];
    return strchr("_ .-", before) || (islower((unsigned char)before) && name[length - 2] == 'I');
}

/* Equal names keep their order, so that the nth of one file meets the nth of another. */
static int compare_places(const void *a, const void *b, void *context)
{
    char **names = context;
    const size_t first = *(const size_t *)a, second = *(const size_t *)b;
    const int order = compare_names(names[first], names[second]);
    return order ? order : COMPARE(first, second);
}

static size_t *sorted_places(const struct string_list *names)
{
    size_t *places = alloc_array(names->count, sizeof *places);
    for (size_t i = 0; i < names->count; i++)
        places[i] = i;
    qsort_r(places, names->count, sizeof *places, compare_places, names->items);
    return places;
}

size_t *names_match(const struct string_list *names, const struct string_list *wanted,
                    const char *wanted_from, struct error *error)
{
    size_t *ours = sorted_places(names), *theirs = sorted_places(wanted);
    size_t *places = alloc_array(names->count, sizeof *places);
    for (size_t i = 0; places && i < MAX(names->count, wanted->count); i++) {
        const char *our = i < names->count ? names->items[ours[i]] : NULL;
        const char *their = i < wanted->count ? wanted->items[theirs[i]] : NULL;
        const int order = !our ? 1 : !their ? -1 : compare_names(our, their);
        if (order == 0) {
            places[ours[i]] = theirs[i];
            continue;
        }
        if (order < 0)
            error_set(error, ERROR_INPUT, "column '%s' is not in %s", our, wanted_from);
        else
            error_set(error, ERROR_INPUT, "column '%s' of %s is missing", their, wanted_from);
        free(places);
        places = NULL;
    }
    free(ours);
    free(theirs);
    return places;
}

void name_write(const char *name, FILE *stream)
{
    const char *quote = strpbrk(name, ",;|\t\"#\r\n") ? "\"" : "";
    fprintf(stream, "%s%s", quote, is_formula(name) ? "'" : "");
    for (const char *c = name; *c; c++) {
        if (*c == '"')
            fputc('"', stream);
        fputc(*c, stream);
    }
    fputs(quote, stream);
}

#include "client/cli/text/json.h"

#include <inttypes.h>
#include <stdlib.h>

#include "client/cli/text/terminal.h"

json_t *json_of_text(const char *text)
{
    char *printable = terminal_printable(text);
    json_t *string = json_string(printable);
    free(printable);
    return string;
}

/* jansson's integers are signed, so the few that are larger become strings. */
json_t *json_of_whole(uint64_t value)
{
    return value <= INT64_MAX ? json_integer((json_int_t)value) : json_sprintf("%" PRIu64, value);
}

json_t *json_of_texts(const struct string_list *texts)
{
    json_t *array = json_array();
    for (size_t i = 0; i < texts->count; i++)
        json_array_append_new(array, json_of_text(texts->items[i]));
    return array;
}

void json_put_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, json_of_text(text));
}

void json_put_whole(json_t *object, const char *key, uint64_t value)
{
    json_object_set_new(object, key, json_of_whole(value));
}

void json_print(json_t *object, FILE *stream)
{
    json_dumpf(object, stream, 0);
    fputc('\n', stream);
    json_decref(object);
}

#include "common/format/string_list.h"

#include <stdlib.h>

#include "common/base/alloc.h"

void string_list_add(struct string_list *list, char *item)
{
    list->items = alloc_reserve(list->items, &list->capacity, list->count + 1, sizeof *list->items);
    list->items[list->count++] = item;
}

void string_list_free(struct string_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (struct string_list){0};
}

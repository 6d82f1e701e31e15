/* A growing list that owns its strings. A zeroed list is empty and ready. */
#pragma once

#include <stddef.h>

struct string_list {
    char **items;
    size_t count, capacity;
};

/* Takes over a string from alloc.h. */
void string_list_add(struct string_list *list, char *item);

void string_list_free(struct string_list *list);

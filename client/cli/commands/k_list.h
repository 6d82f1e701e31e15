/* The values of k that a sweep tries: "2..12", "10..100:5", "2,4,8", or several of these. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/base/error.h"

#define K_LIST_MAX 1000

struct k_list {
    uint64_t values[K_LIST_MAX]; /* ascending, each once */
    size_t count;
};

bool k_list_parse(struct k_list *list, const char *text, struct error *error);

#include "client/cli/commands/k_list.h"

#include <string.h>

#include "common/format/number.h"

struct range {
    uint64_t first, last, step;
};

/* Reads the number after `mark`, if the mark is there. NULL stays NULL. */
static const char *read_after(const char *at, const char *mark, uint64_t *value)
{
    if (!at || strncmp(at, mark, strlen(mark)) != 0)
        return at;
    return number_parse_whole(at + strlen(mark), at + strlen(at), value);
}

/* Returns its end, or NULL. */
static const char *read_range(const char *at, struct range *range)
{
    *range = (struct range){.step = 1};
    at = read_after(at, "", &range->first);
    range->last = range->first;
    const char *end = read_after(at, "..", &range->last);
    return end == at ? end : read_after(end, ":", &range->step);
}

static bool add(struct k_list *list, uint64_t k)
{
    size_t place = 0;
    while (place < list->count && list->values[place] < k)
        place++;
    if (place < list->count && list->values[place] == k)
        return true;
    if (list->count == K_LIST_MAX)
        return false;
    memmove(list->values + place + 1, list->values + place, (list->count++ - place) * sizeof k);
    list->values[place] = k;
    return true;
}

static bool add_range(struct k_list *list, struct range range, struct error *error)
{
    if (range.first == 0 || range.step == 0)
        return error_set(error, ERROR_INPUT, "k and its step must be at least 1");
    if (range.first > range.last)
        return error_set(error, ERROR_INPUT, "a range must start at its smaller end");
    for (uint64_t i = 0; i <= (range.last - range.first) / range.step; i++)
        if (!add(list, range.first + i * range.step))
            return error_set(error, ERROR_INPUT,
                             "that is more than %d values: give a step, as in 100..5000:100",
                             K_LIST_MAX);
    return true;
}

bool k_list_parse(struct k_list *list, const char *text, struct error *error)
{
    list->count = 0;
    do {
        struct range range;
        text = read_range(text, &range);
        if (!text || (*text && *text != ','))
            return error_set(error, ERROR_INPUT, "write it like 2..12, 10..100:5 or 2,4,8");
        if (!add_range(list, range, error))
            return false;
    } while (*text++);
    return true;
}

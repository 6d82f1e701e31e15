/* What a column's name says about its cells. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether a column plainly names the rows and does not measure them. */
bool name_is_identifier(const char *name);

/* Whether it numbers them, as a saved DataFrame's index does. */
bool name_is_index(const char *name, size_t column);

/* "x", "t" or "x0". */
bool name_is_coordinate(const char *name);

enum dating {
    DATING_NONE,     /* "spend_to_date", "candidate" */
    DATING_POSSIBLE, /* "Month", "Start Date Salary" */
    DATING_PLAIN,    /* "Order Date", "date_of_birth", "created_at" */
    DATING_CERTAIN,  /* "timestamp", "Timestamp (ms)": it may count from anywhere */
};

/* How surely it is that of a date. */
enum dating name_dating(const char *name);

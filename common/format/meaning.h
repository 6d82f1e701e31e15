/* What a column's name says about its cells. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether a column plainly names the rows and does not measure them. */
bool name_is_identifier(const char *name);

/* Whether it numbers them, as a saved DataFrame's index does. */
bool name_is_index(const char *name, size_t column);

/* "Order Date", "created_at" and "DOB" are, but not "spend_to_date" or "candidate". */
bool name_is_date(const char *name);

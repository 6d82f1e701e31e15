/* A roster's centres in bytes, for a sweep that fits twice as many rows in a vector. */
#pragma once

#include "common/engine/search/screen/roster.h"

bool bytes_suit(const struct roster *roster);

/* For a roster that they suit. The caller frees the points. */
struct byte_centres bytes_new(const struct roster *roster);

/* A roster's centres in bytes, for a sweep that fits twice as many rows in a vector. */
#pragma once

#include "common/engine/search/screen/roster.h"

/* Returns false if the kernel or the roster's shape cannot gain by it. Otherwise the caller frees
 * the points. */
bool bytes_init(struct byte_centres *bytes, const struct roster *roster);

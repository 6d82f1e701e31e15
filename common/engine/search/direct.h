/* Dense rows in squares, with no bounds: every distance is measured, several rows at a time. */
#pragma once

#include "common/engine/search/search.h"

struct search *direct_new(const struct view *view);

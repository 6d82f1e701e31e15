/* The strategy for dense rows: screen the centres in int16, skip groups of them by bounds, and
 * leave only near-ties to the reference distance. */
#pragma once

#include "common/engine/search/search.h"

struct search *screen_new(const struct view *view);

/* Dense rows in squares. At each start it passes the work on to the screen or, if there is too
 * little to repay its rounding and bounds, to the direct search. */
#pragma once

#include "common/engine/search/search.h"

struct search *squares_new(const struct view *view);

/* Dense rows in squares, where the work is too little to repay the screen's rounding and bounds:
 * every distance is measured, several rows at a time. Any other work goes on to the screen. */
#pragma once

#include "common/engine/search/search.h"

struct search *direct_new(const struct view *view);

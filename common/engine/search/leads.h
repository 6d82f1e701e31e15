/* The strategy for sparse rows: each row remembers how far ahead its centre was, and is measured
 * again only when the centres' changes in the row's own columns could have used up that lead. */
#pragma once

#include "common/engine/search/search.h"

struct search *leads_new(const struct view *view);

/* The report on a sweep: its curves and scores, and then the clusters of one k. */
#pragma once

#include "client/explain/choice.h"
#include "client/explain/html.h"

/* `shown` is the suggested fit, or any if there is none. */
void sweep_page_write(const struct page *page, const struct trial *trials, size_t count,
                      const struct clustering *shown);

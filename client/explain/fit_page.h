/* The report on one fit. */
#pragma once

#include "client/explain/html.h"

/* How many rows to ask a job for, to fill the picture. */
#define PAGE_SAMPLE_ROWS 3000

void fit_page_write(const struct page *page, const struct clustering *clustering);

/* What it has below the title, for another page to include. */
void fit_page_write_sections(FILE *stream, const struct clustering *clustering);

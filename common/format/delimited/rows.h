/* Parses one piece of delimited text: the numbers go to its pile, and the rest to its findings. */
#pragma once

#include "common/format/delimited/findings.h"

/* The last two are as for findings_begin(). */
void rows_parse(const struct row_plan *plan, struct piece *piece, const struct style *style,
                struct findings *findings);

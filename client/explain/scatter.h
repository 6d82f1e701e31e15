/* The report's picture of the sample, coloured by cluster. */
#pragma once

#include <stdio.h>

#include "client/explain/clustering.h"

/* A whole section. Without a sample it shows the centres. */
void scatter_write(FILE *stream, const struct clustering *clustering);

/* What the fuzz targets share. A broken promise is a failed assertion. */
#pragma once

#include "common/format/input.h"

/* The bytes at the start of a reader's input that choose its options. */
#define OPTION_BYTES 3

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Replaces the contents of the one file in memory, and returns a descriptor to write more to. */
int harness_write(const void *bytes, size_t size);
const char *harness_path(void);

/* All but the format, from the second and third of the option bytes. */
struct input_options harness_options(const uint8_t *bytes);

/* Checks the layout that table.h promises. */
void harness_check_table(const struct table *table);

/* Reads the file as a fit, an attach and a prediction would, and checks that they agree. */
void harness_read(struct input_options options);

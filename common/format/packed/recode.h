/* Text in another encoding, through iconv. */
#pragma once

#include "common/format/source.h"

/* Makes the source give its text, from the start of the window on, as UTF-8. */
bool recode_begin(struct source *source, const char *encoding, struct error *error);

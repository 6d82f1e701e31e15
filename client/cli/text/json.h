/* What programs read: --json and --trace. Each object is printed on one line. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "common/format/string_list.h"

/* Each makes a new value, for json_pack()'s "o". Texts are made printable. */
json_t *json_of_text(const char *text);
json_t *json_of_texts(const struct string_list *texts);
json_t *json_of_whole(uint64_t value);

void json_put_text(json_t *object, const char *key, const char *text);
void json_put_whole(json_t *object, const char *key, uint64_t value);

/* Releases the object. */
void json_print(json_t *object, FILE *stream);

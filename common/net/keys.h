/* CURVE keys and their files. A file has one line: "lloyd-secret-key" or "lloyd-public-key", a
 * space, and the key's 40 characters of Z85. */
#pragma once

#include <stdint.h>

#include "common/base/error.h"

#define KEY_BYTES 32
#define KEY_CHARACTERS 40

struct key {
    char text[KEY_CHARACTERS + 1];
};

/* Writes NAME.key, with mode 600, and NAME.pub: both or neither. Never overwrites a file. */
bool keys_generate(const char *name, struct error *error);

/* Refuses a file that others can read. */
bool key_read_secret(const char *path, struct key *key, struct error *error);
bool key_read_public(const char *path, struct key *key, struct error *error);

/* For an errno met in reading keys: ERROR_FAILED if it says nothing about the path, and otherwise
 * ERROR_INPUT. Returns false. */
bool key_error(const char *path, int failure, struct error *error);

/* Never 0. Masters store it, so it must not change. */
uint64_t key_digest(const struct key *key);

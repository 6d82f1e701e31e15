/* Numbers as a person would say them. */
#pragma once

#include <protobuf-c/protobuf-c.h>
#include <stdint.h>

/* Returned by value, so its text lasts to the end of the caller's expression. */
struct words {
    char text[32];
};

/* "s", unless the count is 1. */
const char *plural(uint64_t count);

/* "980 B", "1.5 GiB" */
struct words size_in_words(uint64_t bytes);

/* "45 s", "3 min", "2 days" */
struct words duration_in_words(int64_t seconds);

/* A value's name in lower case, or "unknown". */
struct words enum_word(const ProtobufCEnumDescriptor *type, unsigned value);

/* Building, packing and unpacking protobuf messages. A message's parts live in an arena. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "common/base/arena.h"
#include "common/base/buffer.h"
#include "common/base/error.h"
#include "proto/table.pb-c.h"

/* protobuf's own limit. */
#define WIRE_MAX_BYTES ((size_t)INT32_MAX)

/* A message with its defaults. */
void *wire_new(struct arena *arena, const ProtobufCMessageDescriptor *type);

/* Sets a message's oneof to the sub-message with this field number, and returns that. */
void *wire_choose(struct arena *arena, void *message, unsigned field);

/* NULL if the packed message would be beyond WIRE_MAX_BYTES. */
struct buffer *wire_pack_if_fits(const void *message, struct error *error);

struct buffer *wire_pack(const void *message);

/* Returns NULL for a missing or malformed message, or one that takes unreasonable memory. */
void *wire_unpack(struct arena *arena, const ProtobufCMessageDescriptor *type,
                  const struct buffer *packed, struct error *error);

/* With no limit on memory, for what this program packed: it must be able to read all that it
 * stores. */
void *wire_unpack_own(struct arena *arena, const ProtobufCMessageDescriptor *type,
                      const struct buffer *packed, struct error *error);

/* A deep copy. Accepts NULL. */
void *wire_copy(struct arena *arena, const void *message);

/* Text in a `bytes` field, which unlike a string may have any encoding. The first borrows. */
ProtobufCBinaryData wire_text(const char *text);
char *wire_read_text(struct arena *arena, ProtobufCBinaryData bytes);

/* A head being written: a message that is just a oneof. */
struct draft {
    struct arena arena;
    void *message;
};

/* Returns the chosen sub-message, to be filled in. */
void *draft_begin(struct draft *draft, const ProtobufCMessageDescriptor *type, unsigned field);

/* Packs the draft and frees it. */
struct buffer *draft_finish(struct draft *draft);

/* Its message has '?' for any byte that is not UTF-8. */
Lloyd__Failure *wire_failure(struct arena *arena, const struct error *error);

/* Returns false, like error_set(). The failure may be NULL. */
bool wire_read_failure(const Lloyd__Failure *failure, struct error *error);

/* Changing a protobuf message a field at a time. Nearly any change to its bytes would only make it
 * malformed. */
#pragma once

#include "common/wire/wire.h"

/* libFuzzer's own, and the two that it calls. */
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most, unsigned seed);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* A malformed message is taken for an empty one. */
static inline void *mutator_unpack(struct arena *arena, const ProtobufCMessageDescriptor *type,
                                   const uint8_t *bytes, size_t size)
{
    const struct buffer packed = {(uint8_t *)bytes, .size = size};
    void *message = wire_unpack_own(arena, type, &packed, &(struct error){0});
    return message ? message : wire_new(arena, type);
}

/* As LLVMFuzzerCustomMutator(). */
size_t mutator_change(const ProtobufCMessageDescriptor *type, uint8_t *bytes, size_t size,
                      size_t most, unsigned seed);

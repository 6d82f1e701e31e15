#include "tests/fuzz/mutator.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "tests/sim/data.h"

#define MOST_CHANGES 3
#define GROWTH 16
/* One in so many: */
#define RAW_ODDS 16

struct mutator {
    dice_t dice;
    struct arena arena;
};

/* --- A field's values --- */

struct values {
    char *items;
    size_t count, size;
};

static size_t size_of_value(ProtobufCType type)
{
    switch (type) {
    case PROTOBUF_C_TYPE_BYTES:
        return sizeof(ProtobufCBinaryData);
    case PROTOBUF_C_TYPE_INT32:
    case PROTOBUF_C_TYPE_SINT32:
    case PROTOBUF_C_TYPE_UINT32:
    case PROTOBUF_C_TYPE_FIXED32:
    case PROTOBUF_C_TYPE_SFIXED32:
    case PROTOBUF_C_TYPE_FLOAT:
    case PROTOBUF_C_TYPE_ENUM:
    case PROTOBUF_C_TYPE_BOOL:
        return sizeof(uint32_t);
    default:
        return sizeof(uint64_t);
    }
}

static bool is_chosen(const char *message, const ProtobufCFieldDescriptor *field)
{
    return !(field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) ||
           *(const uint32_t *)(message + field->quantifier_offset) == field->id;
}

static struct values values_of(char *message, const ProtobufCFieldDescriptor *field)
{
    const size_t size = size_of_value(field->type);
    if (field->label == PROTOBUF_C_LABEL_REPEATED)
        return (struct values){*(char **)(message + field->offset),
                               *(size_t *)(message + field->quantifier_offset), size};
    return (struct values){message + field->offset, is_chosen(message, field), size};
}

/* Any of the messages in the tree, each as likely as the next. */
static void choose_message(struct mutator *mutator, ProtobufCMessage *message, size_t *seen,
                           ProtobufCMessage **chosen)
{
    if (!message)
        return;
    if (roll(&mutator->dice, ++*seen) == 0)
        *chosen = message;
    for (unsigned f = 0; f < message->descriptor->n_fields; f++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[f];
        const struct values values = values_of((char *)message, field);
        for (size_t v = 0; field->type == PROTOBUF_C_TYPE_MESSAGE && v < values.count; v++)
            choose_message(mutator, ((ProtobufCMessage **)values.items)[v], seen, chosen);
    }
}

/* --- Changes --- */

static uint64_t other_whole(dice_t *dice, uint64_t old)
{
    const uint64_t near = roll(dice, 3) - 1;
    const uint64_t choices[] = {roll(dice, 4), roll(dice, 40), old + near, near,
                                (1ULL << roll(dice, 64)) + near};
    return choices[roll(dice, COUNT_OF(choices))];
}

static double other_real(dice_t *dice)
{
    const double choices[] = {0,       1,     NAN,    INFINITY,       DBL_MAX,
                              DBL_MIN, 1e140, 1e-140, roll_unit(dice)};
    return choices[roll(dice, COUNT_OF(choices))] * (roll(dice, 4) ? 1 : -1);
}

/* Most are arrays, which must keep their size to be looked at. */
static void change_bytes(struct mutator *mutator, ProtobufCBinaryData *bytes)
{
    dice_t *dice = &mutator->dice;
    const size_t width = roll(dice, 3) ? sizeof(uint64_t) : sizeof(uint32_t);
    if (bytes->len >= width && roll(dice, 4)) {
        uint8_t *item = bytes->data + width * roll(dice, bytes->len / width);
        uint64_t whole = 0;
        memcpy(&whole, item, width);
        whole = other_whole(dice, whole);
        memcpy(item, roll(dice, 3) ? (void *)&whole : &(double){other_real(dice)}, width);
        return;
    }
    uint8_t *longer = arena_alloc(&mutator->arena, bytes->len + GROWTH + 1, 1);
    if (bytes->len)
        memcpy(longer, bytes->data, bytes->len);
    *bytes =
        (ProtobufCBinaryData){LLVMFuzzerMutate(longer, bytes->len, bytes->len + GROWTH), longer};
}

static void change_value(struct mutator *mutator, const ProtobufCFieldDescriptor *field,
                         void *value)
{
    if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
        const bool may_go = field->label != PROTOBUF_C_LABEL_REPEATED && *(void **)value;
        *(void **)value = may_go ? NULL : wire_new(&mutator->arena, field->descriptor);
    } else if (field->type == PROTOBUF_C_TYPE_STRING) {
        const char *old = *(char **)value ? *(char **)value : "";
        ProtobufCBinaryData text = wire_text(arena_adopt(&mutator->arena, alloc_printf("%s", old)));
        change_bytes(mutator, &text);
        *(char **)value = wire_read_text(&mutator->arena, text);
    } else if (field->type == PROTOBUF_C_TYPE_BYTES) {
        change_bytes(mutator, value);
    } else if (field->type == PROTOBUF_C_TYPE_DOUBLE) {
        *(double *)value = other_real(&mutator->dice);
    } else if (field->type == PROTOBUF_C_TYPE_BOOL) {
        *(protobuf_c_boolean *)value = !*(protobuf_c_boolean *)value;
    } else if (field->type == PROTOBUF_C_TYPE_ENUM) {
        const ProtobufCEnumDescriptor *type = field->descriptor;
        *(int *)value = (int)roll(&mutator->dice, type->n_values + 2) - 1;
    } else if (size_of_value(field->type) == sizeof(uint32_t)) {
        *(uint32_t *)value = (uint32_t)other_whole(&mutator->dice, *(uint32_t *)value);
    } else {
        *(uint64_t *)value = other_whole(&mutator->dice, *(uint64_t *)value);
    }
}

/* Drops a value, or puts in a new one or a copy of another. */
static void change_list(struct mutator *mutator, char *message,
                        const ProtobufCFieldDescriptor *field)
{
    const struct values old = values_of(message, field);
    const size_t place = roll(&mutator->dice, old.count + 1);
    const bool drops = place < old.count && roll(&mutator->dice, 3) == 0;
    const size_t count = drops ? old.count - 1 : old.count + 1;
    char *items = arena_alloc(&mutator->arena, count, old.size);
    for (size_t v = 0; v < old.count; v++)
        if (v != place || !drops)
            memcpy(items + (v < place ? v : v + count - old.count) * old.size,
                   old.items + v * old.size, old.size);
    if (!drops && old.count && roll(&mutator->dice, 2))
        memcpy(items + place * old.size, old.items + roll(&mutator->dice, old.count) * old.size,
               old.size);
    else if (!drops)
        change_value(mutator, field, items + place * old.size);
    *(char **)(message + field->offset) = items;
    *(size_t *)(message + field->quantifier_offset) = count;
}

static void change_field(struct mutator *mutator, ProtobufCMessage *message)
{
    const ProtobufCMessageDescriptor *type = message->descriptor;
    if (type->n_fields == 0)
        return;
    const ProtobufCFieldDescriptor *field = &type->fields[roll(&mutator->dice, type->n_fields)];
    const struct values values = values_of((char *)message, field);
    if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF)
        wire_choose(&mutator->arena, message, field->id);
    else if (field->label == PROTOBUF_C_LABEL_REPEATED &&
             (!values.count || field->type == PROTOBUF_C_TYPE_MESSAGE || roll(&mutator->dice, 2)))
        change_list(mutator, (char *)message, field);
    else
        change_value(mutator, field,
                     values.items + roll(&mutator->dice, values.count) * values.size);
}

size_t mutator_change(const ProtobufCMessageDescriptor *type, uint8_t *bytes, size_t size,
                      size_t most, unsigned seed)
{
    struct mutator mutator = {.dice = (dice_t)seed << 32};
    if (roll(&mutator.dice, RAW_ODDS) == 0)
        return LLVMFuzzerMutate(bytes, size, most);
    ProtobufCMessage *root = mutator_unpack(&mutator.arena, type, bytes, size);
    for (uint64_t changes = 1 + roll(&mutator.dice, MOST_CHANGES); changes; changes--) {
        ProtobufCMessage *chosen = root;
        choose_message(&mutator, root, &(size_t){0}, &chosen);
        change_field(&mutator, chosen);
    }
    if (protobuf_c_message_get_packed_size(root) <= most)
        size = protobuf_c_message_pack(root, bytes);
    arena_free(&mutator.arena);
    return size;
}

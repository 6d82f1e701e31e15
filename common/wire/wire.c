#include "common/wire/wire.h"

#include <iconv.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"

/* Tables unpack to their own size. Many small fields take up to this many times theirs. */
#define SMALL_FIELD_GROWTH 64
#define MOST_GROWTH (256 * MIB)
#define SHORT_MESSAGE_BYTES (32 * KIB)
#define ALLOCATION_OVERHEAD 64

_Static_assert((int)LLOYD__FAILURE__KIND__FAILED == ERROR_FAILED &&
                   (int)LLOYD__FAILURE__KIND__BAD_INPUT == ERROR_INPUT &&
                   (int)LLOYD__FAILURE__KIND__UNAVAILABLE == ERROR_UNREACHABLE,
               "kinds of error go on the wire as they are");

void *wire_new(struct arena *arena, const ProtobufCMessageDescriptor *type)
{
    void *message = arena_alloc(arena, 1, type->sizeof_message);
    protobuf_c_message_init(type, message);
    return message;
}

void *wire_choose(struct arena *arena, void *message, unsigned field)
{
    const ProtobufCFieldDescriptor *chosen =
        protobuf_c_message_descriptor_get_field(((ProtobufCMessage *)message)->descriptor, field);
    void *member = wire_new(arena, chosen->descriptor);
    memcpy((char *)message + chosen->quantifier_offset, &field, sizeof field);
    memcpy((char *)message + chosen->offset, &member, sizeof member);
    return member;
}

struct writer {
    ProtobufCBuffer base;
    uint8_t *next;
};

static void append(ProtobufCBuffer *base, size_t size, const uint8_t *bytes)
{
    struct writer *writer = (struct writer *)base;
    if (size)
        writer->next = mempcpy(writer->next, bytes, size);
}

/* For every level of nesting, the first way moves each table once more, and the second measures
 * each field once more. */
static struct buffer *pack(const void *message, size_t size)
{
    struct buffer *packed = buffer_new(size);
    if (size <= SHORT_MESSAGE_BYTES)
        protobuf_c_message_pack(message, packed->bytes);
    else
        protobuf_c_message_pack_to_buffer(message, &(struct writer){{append}, packed->bytes}.base);
    return packed;
}

struct buffer *wire_pack(const void *message)
{
    return pack(message, protobuf_c_message_get_packed_size(message));
}

struct buffer *wire_pack_if_fits(const void *message, struct error *error)
{
    const size_t size = protobuf_c_message_get_packed_size(message);
    if (size <= WIRE_MAX_BYTES)
        return pack(message, size);
    error_set(error, ERROR_FAILED, "a step needs a message of %zu MiB, and the limit is %zu",
              size / MIB, WIRE_MAX_BYTES / MIB);
    return NULL;
}

struct budget {
    struct arena *arena;
    size_t left;
};

static void *spend(void *context, size_t size)
{
    struct budget *budget = context;
    if (size + ALLOCATION_OVERHEAD > budget->left)
        return NULL;
    budget->left -= size + ALLOCATION_OVERHEAD;
    return arena_bytes(budget->arena, size);
}

static void leave_to_arena(void *context, void *memory)
{
    (void)context;
    (void)memory;
}

static void *unpack_within(struct budget budget, const ProtobufCMessageDescriptor *type,
                           const struct buffer *packed, struct error *error)
{
    ProtobufCAllocator allocator = {spend, leave_to_arena, &budget};
    void *message =
        packed ? protobuf_c_message_unpack(type, &allocator, packed->size, packed->bytes) : NULL;
    if (!message)
        error_set(error, ERROR_FAILED, "received a malformed %s", type->short_name);
    return message;
}

void *wire_unpack(struct arena *arena, const ProtobufCMessageDescriptor *type,
                  const struct buffer *packed, struct error *error)
{
    const size_t size = packed ? packed->size : 0;
    const size_t growth = MIN(SMALL_FIELD_GROWTH * size, MOST_GROWTH);
    return unpack_within((struct budget){arena, size + growth + 4 * KIB}, type, packed, error);
}

void *wire_unpack_own(struct arena *arena, const ProtobufCMessageDescriptor *type,
                      const struct buffer *packed, struct error *error)
{
    return unpack_within((struct budget){arena, SIZE_MAX}, type, packed, error);
}

void *wire_copy(struct arena *arena, const void *message)
{
    if (!message)
        return NULL;
    struct buffer *packed = wire_pack(message);
    void *copy = wire_unpack_own(arena, ((const ProtobufCMessage *)message)->descriptor, packed,
                                 &(struct error){0});
    buffer_release(packed);
    return copy;
}

ProtobufCBinaryData wire_text(const char *text)
{
    return (ProtobufCBinaryData){strlen(text), (uint8_t *)text};
}

char *wire_read_text(struct arena *arena, ProtobufCBinaryData bytes)
{
    char *text = arena_alloc(arena, bytes.len + 1, 1);
    return bytes.len ? memcpy(text, bytes.data, bytes.len) : text;
}

void *draft_begin(struct draft *draft, const ProtobufCMessageDescriptor *type, unsigned field)
{
    *draft = (struct draft){0};
    draft->message = wire_new(&draft->arena, type);
    return wire_choose(&draft->arena, draft->message, field);
}

struct buffer *draft_finish(struct draft *draft)
{
    struct buffer *packed = wire_pack(draft->message);
    arena_free(&draft->arena);
    return packed;
}

/* Other languages' protobuf refuses the whole of a message that has a `string` in any other
 * encoding. A file's name may be in one, and a long text is cut anywhere. */
static char *in_utf8(struct arena *arena, const char *text)
{
    size_t left = strlen(text), room = left;
    char *copy = arena_alloc(arena, room + 1, 1), *from = (char *)text, *to = copy;
    iconv_t checker = iconv_open("UTF-8", "UTF-8");
    for (; left && iconv(checker, &from, &left, &to, &room) == (size_t)-1; from++, left--, room--)
        *to++ = '?';
    iconv_close(checker);
    return copy;
}

Lloyd__Failure *wire_failure(struct arena *arena, const struct error *error)
{
    Lloyd__Failure *failure = wire_new(arena, &lloyd__failure__descriptor);
    failure->kind = (Lloyd__Failure__Kind)error->kind;
    failure->message = in_utf8(arena, error->message);
    return failure;
}

bool wire_read_failure(const Lloyd__Failure *failure, struct error *error)
{
    const int kind = failure ? (int)failure->kind : ERROR_NONE;
    return error_set(error, kind == ERROR_INPUT || kind == ERROR_UNREACHABLE ? kind : ERROR_FAILED,
                     "%s", failure ? failure->message : "no reason was given");
}

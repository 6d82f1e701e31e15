/* Tables in messages, and messages over a socket. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zmq.h>

#include "common/base/alloc.h"
#include "common/net/channel.h"
#include "common/net/transfers.h"
#include "common/wire/tables.h"
#include "tests/sim/data.h"
#include "tests/unit/suite.h"

static Lloyd__Table *over_the_wire(struct arena *arena, const struct table *table)
{
    struct buffer *packed = wire_pack(wire_table(arena, table));
    Lloyd__Table *wire = wire_unpack(arena, &lloyd__table__descriptor, packed, &(struct error){0});
    buffer_release(packed);
    return wire;
}

START_TEST(any_slice_of_a_table_survives)
{
    dice_t dice = (dice_t)_i << 32;
    struct arena arena = {0};
    struct table table = awkward_rows(&dice, 12, _i % 2), back;
    const size_t first = roll(&dice, table.rows + 1);
    const struct table slice = table_slice(&table, first, roll(&dice, table.rows - first + 1));
    ck_assert(wire_read_table(over_the_wire(&arena, &slice), table_shape(&slice), &back,
                              &(struct error){0}));
    ck_assert(tables_equal(&slice, &back));
    arena_free(&arena);
    table_free(&table);
}
END_TEST

enum {
    DAMAGES = 8
};

START_TEST(a_damaged_sparse_table_is_refused)
{
    struct arena arena = {0};
    const struct table dense = table_over(VALUE_F64, 2, 3, (double[]){1, 0, 2, 0, 3, 0});
    struct table table = table_convert(&dense, VALUE_F64, true), back;
    Lloyd__Table *wire = over_the_wire(&arena, &table);
    uint32_t *indices = (uint32_t *)wire->column_indices.data;
    uint64_t *offsets = (uint64_t *)wire->row_offsets.data;
    indices[2] += _i == 0 ? 2 : 0;
    indices[0] += _i == 1 ? 2 : 0;
    offsets[1] += _i == 2 ? 5 : 0;
    offsets[2] -= _i == 3;
    wire->values.len -= _i == 4 ? sizeof(double) : 0;
    wire->shape->rows += _i == 5 ? 1ULL << 61 : 0;
    wire->shape->type = _i == 6 ? LLOYD__VALUE_TYPE__INT64 : wire->shape->type;
    wire->shape = _i == 7 ? NULL : wire->shape;
    const struct shape expected = {VALUE_F64, ANY_SIZE, 3, true};
    ck_assert_int_eq(wire_read_table(wire, expected, &back, &(struct error){0}), _i == DAMAGES);
    arena_free(&arena);
    table_free(&table);
}
END_TEST

START_TEST(a_size_that_overflows_is_refused)
{
    struct arena arena = {0};
    struct table table = table_over(VALUE_F64, 1, 2, (double[]){1, 2});
    Lloyd__Table *wire = over_the_wire(&arena, &table);
    wire->shape->rows += 1ULL << 60;
    ck_assert(
        !wire_read_table(wire, dense_shape(VALUE_F64, ANY_SIZE, 2), &table, &(struct error){0}));
    arena_free(&arena);
}
END_TEST

START_TEST(the_window_bounds_what_is_unacknowledged)
{
    struct transfers transfers = {0};
    struct message large = {.head = buffer_new(1), .body = buffer_new(3 * WINDOW_BYTES)}, chunk;
    transfers_queue(&transfers, &large);
    size_t offset = 0, size = 0, sent = 0;
    for (size_t acknowledged = 0; acknowledged <= 2 * CHUNK_BYTES; acknowledged += CHUNK_BYTES) {
        for (; transfers_next(&transfers, &chunk, &offset, &size); sent += size) {
            ck_assert_uint_eq(offset, sent);
            message_release(&chunk);
        }
        ck_assert_uint_eq(sent, WINDOW_BYTES + acknowledged);
        transfers_acknowledged(&transfers, CHUNK_BYTES);
    }
    transfers_free(&transfers);
    message_release(&large);
}
END_TEST

static struct message next_message(struct channel *receiver, struct channel *sender)
{
    struct message message, none;
    while (channel_receive(receiver, &message) != CHANNEL_MESSAGE) {
        channel_receive(sender, &none);
        channel_wait(receiver, 1);
    }
    return message;
}

START_TEST(a_small_message_overtakes_a_large_one_that_arrives_whole)
{
    char folder[] = "/tmp/lloyd-test-XXXXXX";
    char *endpoint = alloc_printf("ipc://%s/socket", mkdtemp(folder));
    void *context = zmq_ctx_new();
    struct error error;
    struct channel *listener = channel_open(context, CHANNEL_LISTEN, endpoint, &error);
    struct channel *dialler = channel_open(context, CHANNEL_DIAL, endpoint, &error);
    struct message large = {.head = buffer_copy("L", 1), .body = buffer_new(3 * WINDOW_BYTES + 5)};
    struct message small = {.head = buffer_copy("s", 1)};
    for (size_t i = 0; i < large.body->size; i++)
        large.body->bytes[i] = (uint8_t)(i % 251);
    ck_assert(channel_send(dialler, &large) && channel_send(dialler, &small));

    struct message first = next_message(listener, dialler),
                   second = next_message(listener, dialler);
    ck_assert_int_eq(first.head->bytes[0], 's');
    ck_assert_int_eq(second.head->bytes[0], 'L');
    ck_assert_uint_eq(second.body->size, large.body->size);
    ck_assert_int_eq(memcmp(second.body->bytes, large.body->bytes, large.body->size), 0);

    struct message *const messages[] = {&large, &small, &first, &second};
    for (size_t i = 0; i < COUNT_OF(messages); i++)
        message_release(messages[i]);
    channel_close(dialler);
    channel_close(listener);
    zmq_ctx_term(context);
    ck_assert_int_eq(rmdir(folder), 0);
    free(endpoint);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, any_slice_of_a_table_survives, 0, 30);
    tcase_add_loop_test(tests, a_damaged_sparse_table_is_refused, 0, DAMAGES + 1);
    tcase_add_test(tests, a_size_that_overflows_is_refused);
    tcase_add_test(tests, the_window_bounds_what_is_unacknowledged);
    tcase_add_test(tests, a_small_message_overtakes_a_large_one_that_arrives_whole);
}

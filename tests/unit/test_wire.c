/* Tables in messages, and large messages in chunks. */
#include <math.h>
#include <string.h>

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
    const struct shape expected = bare_shape(VALUE_F64, ANY_SIZE, 3, true);
    ck_assert_int_eq(wire_read_table(wire, expected, &back, &(struct error){0}), _i == DAMAGES);
    arena_free(&arena);
    table_free(&table);
}
END_TEST

START_TEST(annexes_follow_their_rows)
{
    struct arena arena = {0};
    struct table table = table_over(VALUE_I8, 3, 1, (int8_t[]){1, -2, 3}), joined = {0}, back;
    table.ids = (struct ids){(uint64_t[]){0, 3, 3, 6}, "007a,b"};
    table.weights = (double[]){0.5, 0, 2};
    const struct table tail = table_slice(&table, 1, 2);
    Lloyd__Table *wire = over_the_wire(&arena, &tail);
    ck_assert(!wire_read_table(wire, dense_shape(VALUE_I8, 2, 1), &back, &(struct error){0}));
    ck_assert(wire_read_table(wire, table_shape(&tail), &back, &(struct error){0}));
    table_append(&joined, &back);
    table_append(&joined, &table);
    struct table wide = table_convert(&joined, VALUE_F64, false);
    const double values[] = {-2, 3, 1, -2, 3}, weights[] = {0, 2, 0.5, 0, 2};
    for (size_t r = 0; r < 5; r++)
        ck_assert(value_at(wide.type, wide.values, r) == values[r] &&
                  wide.weights[r] == weights[r]);
    ck_assert(memcmp(wide.ids.offsets, (uint64_t[]){0, 0, 3, 6, 6, 9}, 6 * sizeof(uint64_t)) == 0);
    ck_assert(memcmp(wide.ids.bytes, "a,b007a,b", 9) == 0);

    ((uint64_t *)wire->id_offsets.data)[1] = 4;
    ck_assert(!wire_read_table(wire, table_shape(&tail), &back, &(struct error){0}));
    table_free(&wide);
    table_free(&joined);
    arena_free(&arena);
}
END_TEST

START_TEST(every_half_has_its_value)
{
    for (unsigned bits = 0; bits <= UINT16_MAX; bits++) {
        const int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
        const double value = value_at(VALUE_F16, &(uint16_t){(uint16_t)bits}, 0);
        const double finite =
            exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
        if (exponent == 31 && fraction ? !isnan(value)
                                       : fabs(value) != (exponent == 31 ? INFINITY : finite) ||
                                             !signbit(value) != !(bits >> 15))
            ck_abort_msg("%#x is not %g", bits, value);
    }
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

START_TEST(a_body_gets_its_memory_as_it_arrives)
{
    struct transfers transfers = {0};
    struct message message = {0};
    struct buffer *chunk = buffer_new(CHUNK_BYTES);
    Lloyd__Frame frame = LLOYD__FRAME__INIT;
    struct buffer *head = buffer_new(0);
    frame.size = WIRE_MAX_BYTES;
    for (; frame.offset < 100 * MIB; frame.offset += CHUNK_BYTES) {
        memset(chunk->bytes, (int)(frame.offset / MIB), CHUNK_BYTES);
        ck_assert(!transfers_receive(&transfers, &frame, head, chunk, &message));
        ck_assert_uint_le(transfers.arriving.capacity, MAX(32 * MIB, 2 * transfers.arriving.count));
    }
    for (size_t i = 0; i < 100; i++)
        ck_assert_uint_eq(transfers.arriving.bytes[i * MIB], i);

    frame.offset++;
    ck_assert(!transfers_receive(&transfers, &frame, head, chunk, &message));
    ck_assert_ptr_null(transfers.arriving.bytes);
    buffer_release(head);
    buffer_release(chunk);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, any_slice_of_a_table_survives, 0, 30);
    tcase_add_loop_test(tests, a_damaged_sparse_table_is_refused, 0, DAMAGES + 1);
    tcase_add_test(tests, a_size_that_overflows_is_refused);
    tcase_add_test(tests, annexes_follow_their_rows);
    tcase_add_test(tests, every_half_has_its_value);
    tcase_add_test(tests, the_window_bounds_what_is_unacknowledged);
    tcase_add_test(tests, a_body_gets_its_memory_as_it_arrives);
}

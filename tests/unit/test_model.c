/* Model files that have a right checksum, and that this lloyd would not have written. */
#include <math.h>
#include <xxhash.h>

#include "client/lib/model.h"
#include "common/wire/tables.h"
#include "tests/unit/scratch.h"

enum flaw {
    NONE,
    NEWER_VERSION,
    NEWER_VIEW,
    NO_VIEW,
    NO_CENTROIDS,
    FEWER_SIZES,
    FEWER_NAMES,
    FEWER_MEANS,
    NO_FACTORS,
    NARROWER_CENTRES,
    NO_COST,
    FLAW_COUNT,
};

static void write_file(const Lloyd__Model *stored, uint64_t version)
{
    struct buffer *packed = wire_pack(stored);
    const uint64_t header[] = {version, packed->size,
                               XXH3_64bits_withSeed(packed->bytes, packed->size, version)};
    FILE *file = fopen("model", "we");
    ck_assert_ptr_nonnull(file);
    fputs("LLOYDMDL", file);
    fwrite(header, sizeof header, 1, file);
    fwrite(packed->bytes, 1, packed->size, file);
    fclose(file);
    buffer_release(packed);
}

START_TEST(a_flawed_model_is_refused)
{
    struct arena arena = {0};
    double values[] = {1, 2, 3, 4};
    const struct table centroids = table_over(VALUE_F64, 2, 2, values);
    const struct table narrow = table_over(VALUE_F64, 2, 1, values);
    ProtobufCMessageUnknownField unknown = {99, PROTOBUF_C_WIRE_TYPE_VARINT, 1, (uint8_t[]){1}};
    Lloyd__View view = LLOYD__VIEW__INIT;
    view.base.unknown_fields = &unknown;
    view.base.n_unknown_fields = _i == NEWER_VIEW;
    view.standardize = true;
    view.means = view.factors = values;
    view.n_means = _i == FEWER_MEANS ? 1 : 2;
    view.n_factors = _i == NO_FACTORS ? 0 : 2;
    Lloyd__Model stored = LLOYD__MODEL__INIT;
    stored.view = _i == NO_VIEW ? NULL : &view;
    stored.centroids = _i == NO_CENTROIDS ? NULL : wire_table(&arena, &centroids);
    stored.centres = _i == NARROWER_CENTRES ? wire_table(&arena, &narrow) : NULL;
    stored.sizes = (uint64_t[]){5, 6};
    stored.n_sizes = _i == FEWER_SIZES ? 1 : 2;
    stored.column_names = (ProtobufCBinaryData[]){wire_text("a"), wire_text("b")};
    stored.n_column_names = _i == FEWER_NAMES ? 1 : 2;
    stored.cost = _i == NO_COST ? NAN : 1;
    write_file(&stored, _i == NEWER_VERSION ? 2 : 1);

    struct model model;
    struct error error = {0};
    ck_assert_int_eq(model_read(&model, "model", &error), _i == NONE);
    if (_i != NONE)
        ck_assert_ptr_nonnull(
            strstr(error.message, _i <= NEWER_VIEW ? "a newer lloyd" : "not a valid model"));
    model_free(&model);
    arena_free(&arena);
}
END_TEST

void add_tests(TCase *tests)
{
    scratch_attach(tests);
    tcase_add_loop_test(tests, a_flawed_model_is_refused, NONE, FLAW_COUNT);
}

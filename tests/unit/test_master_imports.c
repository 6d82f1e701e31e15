/* What the master believes of a worker's import. */
#include "common/base/numbers.h"
#include "tests/unit/errands.h"
#include "tests/unit/suite.h"

static void report_counted(uint64_t dataset)
{
    Lloyd__Probed *probed = NEW(probed);
    probed->dataset = dataset;
    probed->files = &(Lloyd__Probed__File *){NEW(probed__file)};
    probed->n_files = 1;
    desk_report(desk, 1, LLOYD__WORKER_MESSAGE__KIND_PROBED, probed);
    Lloyd__Counted *counted = NEW(counted);
    counted->dataset = dataset;
    counted->rows = &(uint64_t){ROWS};
    counted->n_rows = 1;
    desk_report(desk, 1, LLOYD__WORKER_MESSAGE__KIND_COUNTED, counted);
}

/* The offsets and rows of two shards. Only the first pair is right. */
static const uint64_t imports[][2][2] = {
    {{0, 4}, {4, 6}}, {{0, 0}, {0, 10}}, {{0, 4}, {5, 5}}, {{0, 4}, {4, 7}}, {{0, 4}, {4, 5}}};

START_TEST(imported_shards_must_each_have_rows_and_cover_the_files)
{
    desk_start(desk);
    join(1, 0);
    Lloyd__AttachDataset *attach = NEW(attach_dataset);
    attach->name = "rows";
    attach->paths = (ProtobufCBinaryData[]){wire_text("/rows")};
    attach->n_paths = 1;
    ask(REQUEST(ATTACH_DATASET), attach);
    Lloyd__Imported *imported = NEW(imported);
    imported->dataset = desk->order->probe->dataset;
    report_counted(imported->dataset);
    imported->shape = shape_of(ROWS, 1);
    imported->schema = NEW(schema);
    imported->shards = shards_of(imported->dataset, ROWS, imported->n_shards = 2);
    for (size_t s = 0; s < 2; s++) {
        imported->shards[s]->offset = imports[_i][s][0];
        imported->shards[s]->rows = imports[_i][s][1];
    }
    desk_report(desk, 1, LLOYD__WORKER_MESSAGE__KIND_IMPORTED, imported);
    if (_i == 0)
        ck_assert_uint_eq(granted(desk->answer)->dataset->shards, 2);
    else
        assert_refused(desk->answer, "do not cover");
    ck_assert_uint_eq(status()->datasets, _i == 0);
}
END_TEST

void add_tests(TCase *tests)
{
    give_desks(tests);
    tcase_add_loop_test(tests, imported_shards_must_each_have_rows_and_cover_the_files, 0,
                        COUNT_OF(imports));
}

/* The model file: as it is, and then with its size and checksum put right, since nearly every
 * mutation would stop at those. */
#include <assert.h>
#include <unistd.h>
#include <xxhash.h>

#include "client/lib/model.h"
#include "tests/fuzz/harness.h"

/* As docs/outputs.md describes it. */
struct header {
    char magic[8];
    uint64_t version, size, checksum;
};

static void read_model(void)
{
    struct model model;
    struct error error = {0};
    if (model_read(&model, harness_path(), &error)) {
        harness_check_table(&model.centroids);
        harness_check_table(&model.centres);
        assert(model.centres.rows == model.stored->n_sizes &&
               model.centres.columns == model.centroids.columns);
    } else {
        assert(error.kind == ERROR_INPUT && strstr(error.message, harness_path()));
    }
    model_free(&model);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const int file = harness_write(bytes, size);
    read_model();
    struct header header;
    if (size < sizeof header)
        return 0;
    memcpy(&header, bytes, sizeof header);
    header.size = size - sizeof header;
    header.checksum = XXH3_64bits_withSeed(bytes + sizeof header, header.size, header.version);
    const bool written = pwrite(file, &header, sizeof header, 0) == sizeof header;
    assert(written);
    read_model();
    return 0;
}

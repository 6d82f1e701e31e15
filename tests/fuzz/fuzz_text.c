/* Delimited text, LIBSVM and oneDAL's CSR, with detection, recoding and decompression. */
#include "common/base/numbers.h"
#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const enum input_format formats[] = {FORMAT_AUTO, FORMAT_DELIMITED, FORMAT_LIBSVM,
                                                FORMAT_ONEDAL_CSR};
    if (size < OPTION_BYTES)
        return 0;
    struct input_options options = harness_options(bytes);
    options.format = formats[bytes[0] % COUNT_OF(formats)];
    harness_write(bytes + OPTION_BYTES, size - OPTION_BYTES);
    harness_read(options);
    return 0;
}

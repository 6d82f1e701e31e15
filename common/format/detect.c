#include "common/format/detect.h"

#include "common/base/numbers.h"
#include "common/format/libsvm.h"
#include "common/format/npy.h"
#include "common/format/paths.h"
#include "common/format/text.h"

#define BYTES_INSPECTED 1024

#define DECOMPRESS "; decompress it first"
#define EXPORT "; load it in Python and save it with numpy.save"
#define RECODE "UTF-16 or UTF-32 text; save it as UTF-8"

static const struct {
    const char *magic, *description;
} binary_kinds[] = {
    {"\x1F\x8B", "compressed with gzip" DECOMPRESS},
    {"\x28\xB5\x2F\xFD", "compressed with zstd" DECOMPRESS},
    {"\3757zXZ", "compressed with xz" DECOMPRESS},
    {"BZh", "compressed with bzip2" DECOMPRESS},
    {"PK\3\4", "a zip archive, as .npz and .xlsx files are; unpack it, or save it as CSV"},
    {"\xD0\xCF\x11\xE0", "an Excel workbook; save it as CSV"},
    {"PAR1", "a Parquet file" EXPORT},
    {"ARROW1", "an Arrow file" EXPORT},
    {"\x89HDF", "an HDF5 file" EXPORT},
    {"\xFF\xFE", RECODE},
    {"\xFE\xFF", RECODE},
    {NPY_MAGIC, "a .npy file, not text"},
    {"", "binary data or UTF-16 text; lloyd reads .npy, delimited text and LIBSVM, in UTF-8"},
};

static bool is_binary(struct span text)
{
    for (size_t i = 0; i < MIN(span_size(text), BYTES_INSPECTED); i++)
        if ((unsigned char)text.begin[i] < '\b')
            return true;
    return false;
}

/* Split at its commas, JSON would pass for numbers between two columns of text. */
static bool is_json(struct span text)
{
    return text_starts_with(text, "{\"") || text_starts_with(text, "[{") ||
           text_starts_with(text, "[[");
}

/* Returns NULL for text that a reader may try. */
static const char *describe_foreign(struct span text)
{
    if (!is_binary(text))
        return is_json(text) ? "JSON; save it as CSV or .npy" : NULL;
    size_t kind = 0;
    while (!text_starts_with(text, binary_kinds[kind].magic))
        kind++;
    return binary_kinds[kind].description;
}

static enum input_format guess_format(const char *name, struct span text)
{
    if (text_starts_with(text, NPY_MAGIC) || path_has_extension(name, ".npy"))
        return FORMAT_NPY;
    if (path_has_extension(name, ".svm") || path_has_extension(name, ".libsvm") ||
        path_has_extension(name, ".svmlight") || libsvm_recognises(text))
        return FORMAT_LIBSVM;
    return FORMAT_DELIMITED;
}

bool detect_format(const struct source *source, enum input_format *format, struct error *error)
{
    const struct span text = text_of(source);
    if (*format == FORMAT_AUTO)
        *format = guess_format(source->name, text);
    const char *foreign = *format == FORMAT_NPY ? NULL : describe_foreign(text);
    return !foreign || error_set(error, ERROR_INPUT, "%s: this is %s", source->name, foreign);
}

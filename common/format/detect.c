#include "common/format/detect.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/format/array/npy.h"
#include "common/format/formats.h"
#include "common/format/packed/recode.h"
#include "common/format/packed/unpack.h"
#include "common/format/paths.h"

#define BYTES_INSPECTED KIB
#define MOST_CONTROL_PERCENT 2
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define TAR_MAGIC_OFFSET 257

#define EXPORT "; load it in Python, and give the array to the Python client or to numpy.save"
#define WORKBOOK "a workbook; save it as CSV"
#define WIDE_TEXT "; pass --encoding "

static const struct {
    const char *magic, *description;
} foreign_kinds[] = {
    {"\xD0\xCF\x11\xE0", WORKBOOK},
    {"PAR1", "a Parquet file" EXPORT},
    {"ARROW1", "an Arrow file" EXPORT},
    {"\x89HDF", "an HDF5 file" EXPORT},
    {"SQLite format 3", "an SQLite database; export it as CSV"},
    {"\xFF\xFE", "UTF-16 text" WIDE_TEXT "utf-16"},
    {"\xFE\xFF", "UTF-16 text" WIDE_TEXT "utf-16"},
    {NPY_MAGIC, "a .npy file, not text"},
};

static const struct {
    const char *extension;
    enum input_format format;
} extensions[] = {
    {".npy", FORMAT_NPY},    {".fvecs", FORMAT_FVECS},   {".bvecs", FORMAT_BVECS},
    {".svm", FORMAT_LIBSVM}, {".libsvm", FORMAT_LIBSVM}, {".svmlight", FORMAT_LIBSVM},
};

static bool refuse_kind(const char *description, struct error *error)
{
    return error_set(error, ERROR_INPUT, "this is %s", description);
}

static size_t count_controls(struct span text, char separator)
{
    size_t count = 0;
    for (const char *c = text.begin; c < text.end; c++)
        count += (unsigned char)*c < '\b' && (!*c || *c != separator);
    return count;
}

/* Returns NULL for text that a reader may try. That can have a stray control byte. */
static const char *describe_foreign(struct span text, char separator)
{
    static const char utf32_mark[] = {'\xFF', '\xFE', 0, 0};
    text.end = text.begin + MIN(span_size(text), BYTES_INSPECTED);
    /* Split at its commas, JSON would pass for numbers between two columns of text. */
    if (text_starts_with(text, "{\"") || text_starts_with(text, "[{") ||
        text_starts_with(text, "[["))
        return "JSON; save it as CSV or .npy";
    const size_t controls = count_controls(text, separator);
    if (controls == 0)
        return NULL;
    if (span_size(text) >= sizeof utf32_mark && !memcmp(text.begin, utf32_mark, sizeof utf32_mark))
        return "UTF-32 text" WIDE_TEXT "utf-32";
    for (size_t i = 0; i < COUNT_OF(foreign_kinds); i++)
        if (text_starts_with(text, foreign_kinds[i].magic))
            return foreign_kinds[i].description;
    if (span_size(text) > TAR_MAGIC_OFFSET &&
        text_starts_with((struct span){text.begin + TAR_MAGIC_OFFSET, text.end}, "ustar"))
        return "a tar archive; unpack it first";
    return 100 * controls > MOST_CONTROL_PERCENT * span_size(text)
               ? "binary data or UTF-16 text; pass --format, or --encoding utf-16le or utf-16be"
               : NULL;
}

/* "d.svm.gz" is "d.svm", and a zip archive is its member. */
static enum input_format format_by_name(const struct source *source, const char *path)
{
    char *name = alloc_printf("%s", unpack_member(source) ? unpack_member(source) : path);
    enum input_format format = FORMAT_AUTO;
    for (int tries = source->inner ? 2 : 1; tries && !format && strchr(name, '.'); tries--) {
        for (size_t i = 0; i < COUNT_OF(extensions); i++)
            if (path_has_extension(name, extensions[i].extension))
                format = extensions[i].format;
        *strrchr(name, '.') = '\0';
    }
    free(name);
    return format;
}

static bool is_workbook(const char *member)
{
    static const char *const starts[] = {"[Content_Types]", "_rels/", "docProps/", "xl/",
                                         "mimetype"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts_with(span_of(member), starts[i]))
            return true;
    return false;
}

static bool open_archive(struct source *source, const char *path, enum input_format *format,
                         struct error *error)
{
    if (!source_fill(source, BYTES_INSPECTED, error) ||
        (unpack_recognises(source->window, path) && !unpack_begin(source, error)))
        return false;
    const char *member = unpack_member(source);
    if (member && is_workbook(member))
        return refuse_kind(WORKBOOK, error);
    if (member && *format == FORMAT_AUTO && npz_recognises(member))
        *format = FORMAT_NPZ;
    return member || *format != FORMAT_NPZ ||
           error_set(error, ERROR_INPUT, "not a .npz file: it is no zip archive");
}

static bool open_text(struct source *source, const struct input_options *options,
                      struct error *error)
{
    if ((options->encoding && !recode_begin(source, options->encoding, error)) ||
        !source_fill(source, BYTES_INSPECTED, error))
        return false;
    while (text_starts_with(source->window, BYTE_ORDER_MARK))
        source_drop(source, strlen(BYTE_ORDER_MARK));
    const char *foreign = describe_foreign(source->window, options->separator);
    return !foreign || refuse_kind(foreign, error);
}

bool detect_format(struct source *source, const char *path, const struct input_options *options,
                   enum input_format *format, struct error *error)
{
    *format = options->format;
    if (!open_archive(source, path, format, error))
        return false;
    if (*format == FORMAT_NPZ)
        return true;
    if (!source_fill(source, BYTES_INSPECTED, error))
        return false;
    if (*format == FORMAT_AUTO)
        *format =
            text_starts_with(source->window, NPY_MAGIC) ? FORMAT_NPY : format_by_name(source, path);
    if (*format == FORMAT_NPY || *format == FORMAT_FVECS || *format == FORMAT_BVECS)
        return true;
    struct span lines;
    if (!open_text(source, options, error))
        return false;
    if (*format != FORMAT_AUTO)
        return true;
    if (!source_lines(source, SOURCE_BLOCK, 0, &lines, error))
        return false;
    *format = libsvm_recognises(lines) ? FORMAT_LIBSVM : FORMAT_DELIMITED;
    return true;
}

#include "client/cli/data/reading.h"

#include <string.h>

#include "client/cli/text/terminal.h"
#include "common/base/numbers.h"
#include "common/wire/schema.h"

#define FORMAT(name) LLOYD__READING__FORMAT__##name
#define HEADER(name) LLOYD__READING__HEADER__##name
#define PRECISION(name) LLOYD__READING__PRECISION__##name

static const char *const format_names[] = {[FORMAT(ANY)] = "auto",
                                           [FORMAT(NPY)] = "npy",
                                           [FORMAT(DELIMITED)] = "csv",
                                           [FORMAT(LIBSVM)] = "libsvm",
                                           [FORMAT(FVECS)] = "fvecs",
                                           [FORMAT(BVECS)] = "bvecs",
                                           [FORMAT(NPZ)] = "npz",
                                           [FORMAT(ONEDAL_CSR)] = "onedal-csr",
                                           NULL};
static const char *const precision_names[] = {[PRECISION(AS_STORED)] = "auto",
                                              [PRECISION(FLOAT)] = "float",
                                              [PRECISION(DOUBLE)] = "double",
                                              NULL};
static const char *const missing_names[] = {"error", "skip", "mean", NULL};
static const char *const totals_names[] = {"error", "keep", "skip", NULL};
static const char *const decimal_names[] = {"auto", "point", "comma", NULL};

void reading_declare(struct reading_options *options, struct call *call)
{
    *options = (struct reading_options){.reading = LLOYD__READING__INIT, .line = &call->line};
    const struct option_spec specs[] = {
        {.help = "Reading"},
        {"columns", 0, "A,B", .text = &options->columns,
         .help = "use just these: names, numbers from 1, or ranges such as 2-5"},
        {"exclude", 0, "A,B", .text = &options->exclude, .help = "leave these out"},
        {"id", 0, "COLUMN", .text = &options->id, .help = "carry it to the labels, as text"},
        {"weights", 0, "COLUMN", .text = &options->weights,
         .help = "take the rows' weights from it"},
        {"weights-file", 0, "FILE", .text = &options->weights_file,
         .help = "or from a file, one for each row"},
        {"missing", 0, "RULE", .choice = &options->reading.missing, .choices = missing_names,
         .help = "what to do with a gap"},
        {"totals", 0, "RULE", .choice = &options->reading.totals, .choices = totals_names,
         .help = "what to do with a row of totals"},
        {"formatted", .flag = &options->formatted, .help = "read $1,200 as 1200, and 5% as 5"},
        {"format", 0, "NAME", .choice = &options->reading.format, .choices = format_names,
         .help = "the format of the files"},
        {"encoding", 0, "NAME", .text = &options->encoding,
         .help = "of text that is not UTF-8, such as utf-16"},
        {"decimal", 0, "MARK", .choice = &options->reading.decimal, .choices = decimal_names,
         .help = "what marks a number's fraction"},
        {"delimiter", 0, "C", .text = &options->delimiter,
         .help = "what separates cells: a character, tab or space"},
        {"header", .flag = &options->header, .help = "the first row has the columns' names"},
        {"no-header", .flag = &options->no_header, .help = "the first row is data"},
        {"precision", 0, "TYPE", .choice = &options->reading.precision, .choices = precision_names,
         .help = "how rows are kept (auto: as in a binary file, else double)"},
    };
    call_declare(call, specs, COUNT_OF(specs));
}

static bool parse_delimiter(const char *text, uint32_t *delimiter, struct error *error)
{
    if (strcmp(text, "tab") == 0 || strcmp(text, "\\t") == 0)
        text = "\t";
    else if (strcmp(text, "space") == 0)
        text = " ";
    *delimiter = (unsigned char)*text;
    if (strlen(text) == 1 && separator_is_usable(*text))
        return true;
    return error_set(error, ERROR_INPUT,
                     "--delimiter: must be tab, space or one character that has no other meaning, "
                     "not '%s'",
                     text);
}

static bool pass_on(const char *option, const char *text, ProtobufCBinaryData *field,
                    struct error *error)
{
    if (text)
        *field = wire_text(text);
    return !text || *text || error_set(error, ERROR_INPUT, "%s: must not be empty", option);
}

bool reading_settle(struct reading_options *options, struct error *error)
{
    Lloyd__Reading *reading = &options->reading;
    options->missing_given = options_given(options->line, &reading->missing);
    reading->formatted = options->formatted;
    if (options->encoding)
        reading->encoding = (char *)options->encoding;
    if (!pass_on("--columns", options->columns, &reading->columns, error) ||
        !pass_on("--exclude", options->exclude, &reading->exclude, error) ||
        !pass_on("--id", options->id, &reading->id, error) ||
        !pass_on("--weights", options->weights, &reading->weights, error) ||
        !pass_on("--weights-file", options->weights_file, &reading->weights_file, error))
        return false;
    if (options->header && options->no_header)
        return error_set(error, ERROR_INPUT, "give --header or --no-header, not both");
    if (options->header || options->no_header)
        options->reading.header = options->header ? HEADER(PRESENT) : HEADER(ABSENT);
    return !options->delimiter ||
           parse_delimiter(options->delimiter, &options->reading.delimiter, error);
}

bool reading_is_default(const Lloyd__Reading *reading)
{
    Lloyd__Reading rest = *reading;
    rest.columns = rest.exclude = rest.weights = (ProtobufCBinaryData){0};
    rest.missing = LLOYD__VIEW__MISSING__REFUSE;
    return lloyd__reading__get_packed_size(&rest) == 0;
}

void reading_warn(const struct input *input)
{
    for (size_t w = 0; w < input->warnings.count; w++)
        terminal_say("warning: ", input->warnings.items[w]);
}

bool reading_stream(struct input *input, const char *const *paths, size_t count,
                    const Lloyd__Reading *reading, const struct stream *stream, struct pool *pool,
                    struct error *error)
{
    struct arena arena = {0};
    struct input_options options;
    const bool ok = schema_read_options(reading, &options, &arena, error) &&
                    (stream ? input_stream(input, paths, count, &options, stream, pool, error)
                            : input_read(input, paths, count, &options, pool, error));
    arena_free(&arena);
    if (ok)
        reading_warn(input);
    return ok;
}

bool reading_load(struct input *input, const char *const *paths, size_t count,
                  const Lloyd__Reading *reading, struct pool *pool, struct error *error)
{
    return reading_stream(input, paths, count, reading, NULL, pool, error);
}

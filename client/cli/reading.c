#include "client/cli/reading.h"

#include <ctype.h>
#include <string.h>

#include "client/cli/terminal.h"
#include "common/base/numbers.h"
#include "common/wire/schema.h"

#define FORMAT(name) LLOYD__READING__FORMAT__##name
#define HEADER(name) LLOYD__READING__HEADER__##name
#define PRECISION(name) LLOYD__READING__PRECISION__##name

static const char *const format_names[] = {[FORMAT(ANY)] = "auto",
                                           [FORMAT(NPY)] = "npy",
                                           [FORMAT(DELIMITED)] = "csv",
                                           [FORMAT(LIBSVM)] = "libsvm",
                                           NULL};
static const char *const precision_names[] = {[PRECISION(AS_STORED)] = "auto",
                                              [PRECISION(FLOAT)] = "float",
                                              [PRECISION(DOUBLE)] = "double",
                                              NULL};

void reading_declare(struct reading_options *options, struct call *call)
{
    *options = (struct reading_options){.reading = LLOYD__READING__INIT};
    const struct option_spec specs[] = {
        {.help = "Reading"},
        {"format", 0, "NAME", .choice = &options->reading.format, .choices = format_names,
         .help = "the format of the files"},
        {"delimiter", 0, "C", .text = &options->delimiter,
         .help = "what separates cells: a character, tab or space"},
        {"header", .flag = &options->header, .help = "the first row has the columns' names"},
        {"no-header", .flag = &options->no_header, .help = "the first row is data"},
        {"precision", 0, "TYPE", .choice = &options->reading.precision, .choices = precision_names,
         .help = "how rows are kept (auto: as in a .npy, else double)"},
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
    if (strlen(text) == 1 && !isalnum((unsigned char)*text) && !strchr(".+-\"#\r\n", *text))
        return true;
    return error_set(error, ERROR_INPUT,
                     "--delimiter: must be tab, space or one character that has no other meaning, "
                     "not '%s'",
                     text);
}

bool reading_settle(struct reading_options *options, struct error *error)
{
    if (options->header && options->no_header)
        return error_set(error, ERROR_INPUT, "give --header or --no-header, not both");
    if (options->header || options->no_header)
        options->reading.header = options->header ? HEADER(PRESENT) : HEADER(ABSENT);
    return !options->delimiter ||
           parse_delimiter(options->delimiter, &options->reading.delimiter, error);
}

bool reading_is_default(const Lloyd__Reading *reading)
{
    return lloyd__reading__get_packed_size(reading) == 0;
}

bool reading_load(struct input *input, const char *const *paths, size_t count,
                  const Lloyd__Reading *reading, struct pool *pool, struct error *error)
{
    if (!schema_read_input(input, paths, count, reading, pool, error))
        return false;
    for (size_t w = 0; w < input->warnings.count; w++)
        terminal_say("warning: ", input->warnings.items[w]);
    return true;
}
